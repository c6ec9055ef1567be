// Tries, in a blank page, the measurements that the probe relies on.

import { SEEKS_ANIMATIONS } from "../../shim/patch.js";
import { readEnvironment } from "../../shim/state/environment.js";
import { Sheets, scrollbarRules } from "./sheets.js";

/** @param {number} scrollbarWidth  as it is wanted */
export function survey(scrollbarWidth) {
  new Sheets(scrollbarRules(scrollbarWidth)).addTo(document);
  const stage = document.documentElement.appendChild(document.createElement("div"));
  stage.innerHTML = `<p>One <b>two</b> three</p><svg width="99" height="99"><rect width="30" height="20"/></svg>`;
  const [bold, shape] = stage.querySelectorAll("b, rect");

  // The last word is narrower than the line, and starts where the bold one ends.
  const range = document.createRange();
  range.selectNodeContents(/** @type {Node} */ (bold.nextSibling));
  const [word, ...others] = Array.from(range.getClientRects());
  const measures_text =
    others.length === 0 && word?.width > 0 && Math.abs(word.left - bold.getBoundingClientRect().right) <= 1;
  const measures_svg = Math.round(shape.getClientRects()[0]?.width) === 30;
  stage.remove();
  return { measures_text, measures_svg, seeks_animations: SEEKS_ANIMATIONS, environment: readEnvironment() };
}
