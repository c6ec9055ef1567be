// Watches a window's document and shadow trees for changes, once it has loaded.

import { wrapMethods } from "./patch.js";

const EVERYTHING = { subtree: true, childList: true, attributes: true, characterData: true };

export class Changes {
  /** The document and its shadow roots, closed ones too. @type {Set<Document | ShadowRoot>} */
  roots = new Set();
  /** Called with each element that was inserted, or whose attributes changed. @type {Set<(element: Element, attribute: string | null) => void>} */
  onElement = new Set();
  /** Called with each root once it is known. @type {Set<(root: Document | ShadowRoot) => void>} */
  onRoot = new Set();
  /** Called between tasks if anything has changed. @type {Set<() => void>} */
  onChange = new Set();
  dirty = false;
  #observer;
  #watching = false;

  /** @param {Global} global */
  constructor(global) {
    this.#observer = new global.MutationObserver((records) => {
      this.dirty = true;
      for (const { target, addedNodes, attributeName } of records) {
        if (attributeName) this.#announce(target, attributeName);
        for (const node of addedNodes) this.#announce(node, null);
      }
    });
    wrapMethods(global.Element.prototype, ["attachShadow"], (native, _, args) => {
      const root = native(...args);
      this.add(root);
      return root;
    });
  }

  /**
   * @param {Node} node
   * @param {string | null} attribute
   */
  #announce(node, attribute) {
    if (node.nodeType !== 1) return;
    for (const notify of this.onElement) notify(/** @type {Element} */ (node), attribute);
  }

  /** @param {Document | ShadowRoot} root */
  add(root) {
    this.roots.add(root);
    for (const notify of this.onRoot) notify(root);
    if (this.#watching) this.#observer.observe(root, EVERYTHING);
  }

  /** Until the load event, the browser itself waits for what is inserted; and watching the parser is slow. */
  start() {
    this.#watching = this.dirty = true;
    for (const root of this.roots) this.#observer.observe(root, EVERYTHING);
  }

  review() {
    if (!this.dirty) return;
    this.dirty = false;
    for (const notify of this.onChange) notify();
  }
}
