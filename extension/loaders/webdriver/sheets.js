// Stylesheets that add no element, and that no content security policy can forbid.

import { selectAll } from "../../shim/patch.js";

/**
 * Gives scrollbars a width, in the engines that let a stylesheet do so.
 * @param {number} width
 */
export function scrollbarRules(width) {
  return `::-webkit-scrollbar { width: ${width}px; height: ${width}px }`;
}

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
   * Also reaches frames that have no bridge, and roots whose adopted sheets the page has replaced.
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
