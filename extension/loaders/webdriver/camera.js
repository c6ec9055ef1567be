// Scrolls the page for screenshots without its noticing. `crates/engine/src/webdriver/camera.rs` pieces them together.

import { listen, selectAll } from "../../shim/patch.js";
import { Sheets } from "./sheets.js";

/** What keeps a box that follows the viewport out of the other screenshots. None of it starts a transition. */
const PINNED = new Map([
  ["fixed", "clip-path: inset(50%) !important"],
  ["sticky", "position: relative !important; inset: auto !important"],
]);

/** @param {Global} global */
export function camera(global) {
  const { document, getComputedStyle, requestAnimationFrame: realFrame } = global;
  const scrollTo = global.scrollTo.bind(global);
  /** How the page was before the first pose. @type {{x: number, y: number, frame: any} | undefined} */
  let home;
  /** @type {Sheets | undefined} */
  let pins;
  /** Where the camera has last scrolled to, until the scroll event for that has come. */
  let left = "";

  const place = () => `${global.scrollX} ${global.scrollY}`;
  /** @type {(x: number, y: number) => void} */
  const move = (x, y) => {
    const before = place();
    scrollTo({ left: x, top: y, behavior: "instant" });
    if (place() !== before) left = place();
  };
  listen(global, ["scroll"], (event) => {
    if (event.target !== document || !event.isTrusted) return;
    if (home || left === place()) event.stopImmediatePropagation();
    left = "";
  });

  function pinningRules() {
    const rules = [];
    for (const element of selectAll(document, ":root *")) {
      const declarations = PINNED.get(getComputedStyle(element).position);
      if (declarations) rules.push(`${pathTo(element)} { ${declarations} }`);
    }
    return `@layer { :root { scroll-snap-type: none !important } ${rules.join("\n")} }`;
  }

  function unpin() {
    pins?.removeFrom(document);
    pins = undefined;
  }

  return {
    /** @param {{x: number, y: number}} corner */
    pose({ x, y }) {
      home ??= { x: global.scrollX, y: global.scrollY, frame: global.requestAnimationFrame };
      // A browser may wait for an animation frame before a screenshot, and the page's clock stands still.
      global.requestAnimationFrame = realFrame;
      if (x === 0 && y === 0) unpin();
      else (pins ??= new Sheets(pinningRules())).addTo(document);
      move(x, y);
      const { clientWidth = global.innerWidth, clientHeight = global.innerHeight } =
        document.scrollingElement ?? {};
      return {
        x: Math.round(global.scrollX),
        y: Math.round(global.scrollY),
        width: clientWidth,
        height: clientHeight,
        outer_width: global.innerWidth,
      };
    },

    endPhotos() {
      if (!home) return;
      unpin();
      move(home.x, home.y);
      global.requestAnimationFrame = home.frame;
      home = undefined;
    },
  };
}

/**
 * A selector for this element alone.
 * @param {Element} element
 */
function pathTo(element) {
  let path = "";
  for (let it = element; it.parentElement; it = it.parentElement)
    path = ` > :nth-child(${[...it.parentElement.children].indexOf(it) + 1})${path}`;
  return `:root${path}`;
}
