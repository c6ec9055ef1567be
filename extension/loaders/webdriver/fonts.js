// Tells whether the system has a font. A page may not list them, but text in one has its own width.

const canvas = /** @type {HTMLCanvasElement} */ (
  document.createElementNS("http://www.w3.org/1999/xhtml", "canvas")
);
/** A font for another script has at least the space. */
const FONT_SAMPLE = "mi Wl 01";

/** @param {string} family  a generic one, or a name without quotes */
export function hasFont(family) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const width = (/** @type {string} */ families) => {
    context.font = `100px ${families}`;
    return context.measureText(FONT_SAMPLE).width;
  };
  const name = /^[a-z][a-z-]*$/i.test(family) ? family : `"${family}"`;
  return width(`${name}, serif`) !== width("serif") || width(`${name}, monospace`) !== width("monospace");
}
