// Keeps the bridge's own doings, and an engine's faults in reporting, out of what the probe reads.

import { isRendered } from "../../shim/patch.js";
import { Sheets, isOurs } from "./sheets.js";

/** @typedef {ReturnType<typeof import("../dom.js").saveDom>} SavedDom */

/**
 * @param {SavedDom} dom
 * @param {boolean} measuresText
 * @returns {SavedDom}
 */
export function adapted(dom, measuresText) {
  return {
    ...dom,
    sheets: (root) => dom.sheets(root).filter((sheet) => !isOurs(sheet)),
    // Any rectangle keeps the text in the reading, and the driver then leaves its place out.
    text_rects: measuresText ? dom.text_rects : () => dom.element_rects(document.documentElement),
    // The probe asks for these first in each document.
    metrics(document) {
      recoverRootBox(document);
      return dom.metrics(document);
    },
    // Servo, whose font set has no status, says for ever that a stylesheet's fonts are loading.
    font_faces(document) {
      const faces = dom.font_faces(document);
      if (document.fonts.status) return faces;
      return faces.map((word) => (word === dom.intern("loading") ? dom.intern("loaded") : word));
    },
  };
}

/**
 * Servo forgets the root's box when only the head has changed, and the page would read as blank.
 * A box that comes and goes makes it look again.
 * @param {Document} document
 */
function recoverRootBox(document) {
  const { documentElement, body } = document;
  if (!body || isRendered(documentElement) || !isRendered(body)) return;
  const nudge = new Sheets(":root::after { content: ''; display: block }");
  nudge.addTo(document);
  isRendered(documentElement);
  nudge.removeFrom(document);
}
