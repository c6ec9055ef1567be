// What a browser does in its real frames: it tells observers and scroll listeners. Real frames come
// at any virtual time, so their news is kept until a checkpoint, which waits for one on purpose.

import { dispatch, listen, wrapAccessors, wrapConstructor, wrapMethods } from "./patch.js";
import { FRAME_MS } from "./realm.js";

/** Checkpoints come at the next frame this many times, and at a slow beat from then on. */
const PROMPT_CHECKPOINTS = 10;
const SLOW_BEAT_MS = 250;
/** A browser gives few frames to a cross-origin frame that is out of sight. */
const FRAMED_PATIENCE_MS = 1200;

const NativeEvent = Event;
const realFrame = globalThis.requestAnimationFrame?.bind(globalThis);

/** @typedef {import("./window.js").Page} Page */

export class Rendering {
  /** The targets of each intersection observer that has any. @type {Set<Map<Element, object>>} */
  intersecting = new Set();
  /** Whether the page has `content-visibility: auto`, whose boxes keep the size that a real frame last saw. */
  skipsContent = false;
  #observing = false;
  /** @type {Set<() => void>} */
  #news = new Set();
  /** @type {Set<EventTarget>} */
  #scrolled = new Set();
  /** @type {Set<number>} */
  #planned = new Set();
  #prompt = PROMPT_CHECKPOINTS;
  #page;

  /** @param {Page} page */
  constructor(page) {
    this.#page = page;
    const { global, realm, changes } = page;
    this.#gate("ResizeObserver", (entry) => `${entry.contentRect.width} ${entry.contentRect.height}`);
    this.#gate("IntersectionObserver", (entry) => `${entry.isIntersecting} ${entry.intersectionRatio}`);
    changes.onChange.add(() => this.#observing && this.#plan(realm.nextMultiple(SLOW_BEAT_MS)));

    changes.onRoot.add((root) =>
      listen(root === global.document ? global : root, ["scroll"], (event) => {
        if (!event.isTrusted || realm.resumed) return;
        event.stopImmediatePropagation();
        this.#scrolled.add(event.target);
      }),
    );
    changes.onRoot.add((root) =>
      listen(root, ["contentvisibilityautostatechange"], () => (this.skipsContent = true)),
    );
    /** @type {import("./patch.js").Wrapper} */
    const scroll = (native, target, args) => {
      if (this.listensToScroll(target) || this.intersecting.size > 0) this.#soon();
      return native(...args);
    };
    for (const owner of [global, global.Element.prototype]) {
      wrapMethods(owner, ["scroll", "scrollTo", "scrollBy", "scrollIntoView"], scroll);
    }
    wrapAccessors(global.Element.prototype, "set", ["scrollTop", "scrollLeft"], scroll);
    // The first real frame also gives focus, scrolls to the fragment and decides what is in view.
    if (global === global.top) page.onLoad.add(() => this.#soon());
  }

  /** @param {EventTarget} [target] */
  listensToScroll(target) {
    const { global, listeners } = this.#page;
    return listeners.has("scroll", target, global, global.document);
  }

  /**
   * Keeps the last entry for each target, and drops it if the page has already been told as much.
   * @param {string} name
   * @param {(entry: any) => string} stateOf
   */
  #gate(name, stateOf) {
    const { global } = this.#page;
    /** @type {WeakMap<object, Map<Element, {told?: string, entry?: any}>>} */
    const targetsOf = new WeakMap();
    wrapConstructor(global, name, (native, [callback, options]) => {
      /** @type {Map<Element, {told?: string, entry?: any}>} */
      const targets = new Map();
      const tell = () => {
        const fresh = [...targets.values()].filter(({ told, entry }) => entry && told !== stateOf(entry));
        for (const target of fresh) target.told = stateOf(target.entry);
        if (fresh.length > 0)
          callback.call(
            observer,
            fresh.map(({ entry }) => entry),
            observer,
          );
      };
      const observer = native((/** @type {any[]} */ entries) => {
        for (const entry of entries) Object.assign(targets.get(entry.target) ?? {}, { entry });
      }, options);
      targetsOf.set(observer, targets);
      this.#news.add(tell);
      return observer;
    });
    /** @type {Record<string, (targets: Map<Element, object>, target: Element) => void>} */
    const edits = {
      observe: (targets, target) => targets.has(target) || targets.set(target, {}),
      unobserve: (targets, target) => targets.delete(target),
      disconnect: (targets) => targets.clear(),
    };
    for (const [method, edit] of Object.entries(edits)) {
      wrapMethods(global[name]?.prototype, [method], (native, observer, args) => {
        native(...args);
        const targets = targetsOf.get(observer) ?? new Map();
        const before = targets.size;
        edit(targets, args[0]);
        if (name === "IntersectionObserver") this.intersecting[targets.size > 0 ? "add" : "delete"](targets);
        if (targets.size <= before) return;
        this.#observing = true;
        this.#soon();
      });
    }
  }

  #soon() {
    const { realm } = this.#page;
    const frame = realm.nextMultiple(FRAME_MS);
    if (!this.#planned.has(frame)) this.#plan(this.#prompt-- > 0 ? frame : realm.nextMultiple(SLOW_BEAT_MS));
  }

  /** @param {number} instant */
  #plan(instant) {
    if (this.#planned.has(instant)) return;
    this.#planned.add(instant);
    this.#page.realm.at(instant, this.#page.gone, () => this.checkpoint());
  }

  /** Holds the clock for one real frame, and then tells the page what the browser has found. */
  checkpoint() {
    const { realm, gone } = this.#page;
    const hold = realm.holds.add("", gone, self === top ? undefined : FRAMED_PATIENCE_MS);
    const tell = () => {
      for (const target of this.#scrolled) this.tellScrolled(target);
      this.#scrolled.clear();
      for (const news of this.#news) realm.deliver(Infinity, gone, news);
    };
    hold.onGiveUp = tell;
    realFrame(async () => {
      await realm.pause();
      if (realm.holds.release(hold)) tell();
    });
  }

  /** @param {EventTarget} target */
  tellScrolled(target) {
    const { global, realm, gone } = this.#page;
    realm.deliver(Infinity, gone, () =>
      dispatch(target, new NativeEvent("scroll", { bubbles: target === global.document })),
    );
  }
}
