// Which events a page listens to. Waiting for a real frame is slow, so it is done only for a listener.

import { wrapMethods } from "./patch.js";

export class Listeners {
  /** @type {Set<string>} */
  #types = new Set();
  #awaited = new WeakSet();

  /** @param {Global} global */
  constructor(global) {
    wrapMethods(global.EventTarget.prototype, ["addEventListener"], (native, target, args) => {
      const type = String(args[0]);
      this.#types.add(type.toLowerCase().replace(/^webkit/, ""));
      if (type === "load" && target) this.#awaited.add(target);
      return native(...args);
    });
  }

  /**
   * Whether the page listens to an event anywhere, or has a handler for it on one of `targets`.
   * @param {string} type
   * @param {any[]} targets
   */
  has(type, ...targets) {
    return this.#types.has(type) || targets.some((target) => target?.[`on${type}`]);
  }

  /** @param {HTMLElement} element */
  awaitsLoad(element) {
    return !!element.onload || this.#awaited.has(element);
  }
}
