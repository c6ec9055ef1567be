// Stylesheets that add no element, and that no content security policy can forbid.

import { SEEKS_ANIMATIONS, selectAll, wrapAccessors } from "../../shim/patch.js";

/**
 * Gives scrollbars a width, in the engines that let a stylesheet do so.
 * @param {number} width
 */
export function scrollbarRules(width) {
  return `::-webkit-scrollbar { width: ${width}px; height: ${width}px }`;
}

/**
 * Animations that the shim cannot move would run in real time, so they end as they start.
 * Servo would drop one of no duration, and with it the last keyframe that it may keep.
 */
export const ANIMATION_RULES = SEEKS_ANIMATIONS
  ? ""
  : `*, ::before, ::after {
  animation-delay: -1s !important; animation-duration: 1ms !important; animation-iteration-count: 1 !important;
  transition-delay: 0s !important; transition-duration: 0s !important }`;

/** Marks a sheet in a way that the bridge of another frame can see too. */
const OURS = Symbol.for("webtest sheet");

/** @param {CSSStyleSheet} sheet */
export function isOurs(sheet) {
  return OURS in sheet;
}

/** The same rules, for any number of documents and shadow roots. */
export class Sheets {
  #css;
  /** A sheet serves only the document that it was made for. @type {WeakMap<Document, CSSStyleSheet>} */
  #made = new WeakMap();

  /** @param {string} css */
  constructor(css) {
    this.#css = css;
  }

  /** @param {Document | ShadowRoot} root */
  addTo(root) {
    const owner = root.ownerDocument ?? /** @type {Document} */ (root);
    if (!owner.defaultView || !root.adoptedStyleSheets) return;
    let sheet = this.#made.get(owner);
    if (!sheet) {
      this.#made.set(owner, (sheet = new owner.defaultView.CSSStyleSheet()));
      Object.defineProperty(sheet, OURS, {}).replaceSync(this.#css);
    }
    if (!root.adoptedStyleSheets.includes(sheet))
      root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
  }

  /**
   * Comes back at once to a root whose adopted sheets the page replaces.
   * @param {Global} global
   */
  stayIn(global) {
    for (const { prototype } of [global.Document, global.ShadowRoot]) {
      wrapAccessors(prototype, "set", ["adoptedStyleSheets"], (native, root, args) => {
        native(...args);
        this.addTo(root);
      });
    }
  }

  /**
   * Also reaches frames that have no bridge, and roots that the HTML declares.
   * @param {Document} document
   * @param {(host: Element) => ShadowRoot | null} shadowRoot
   */
  addThroughout(document, shadowRoot) {
    /** @type {(Document | ShadowRoot)[]} */
    const roots = [document];
    for (const root of roots) {
      this.addTo(root);
      for (const element of selectAll(root, "*")) {
        const inner = shadowRoot(element) ?? element.contentDocument;
        if (inner) roots.push(inner);
      }
    }
  }

  /** @param {Document} document */
  removeFrom(document) {
    const sheet = this.#made.get(document);
    if (sheet) document.adoptedStyleSheets = document.adoptedStyleSheets.filter((it) => it !== sheet);
  }
}
