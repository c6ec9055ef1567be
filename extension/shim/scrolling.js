// Scrolls once through a page that watches scrolling, so that what it loads lazily is there.

import { rectsOf } from "./patch.js";

/** The way down takes this long in virtual time, however tall the page is. */
const DESCENT_MS = 600;
/** The stay at the bottom, for handlers that wait until scrolling has stopped. */
const STAY_MS = 400;
const MAX_STEPS = 600;

/** An observer's margin is taken to reach at most this many viewports. */
const REACH = 2;

/**
 * @param {import("./rendering.js").Rendering} rendering
 * @param {number} viewport  its height
 */
function isNearTarget(rendering, viewport) {
  const isNear = (/** @type {DOMRect} */ { top, bottom }) =>
    bottom > -viewport * REACH && top < viewport * (REACH + 1);
  return [...rendering.intersecting].some((targets) =>
    [...targets.keys()].some((it) => [...rectsOf(it)].some(isNear)),
  );
}

/**
 * Must come before `scrollTo` is wrapped.
 * @param {import("./window.js").Page} page
 * @param {() => import("./rendering.js").Rendering} getRendering
 */
export function scrollThrough({ global, realm, gone }, getRendering) {
  const start = realm.config.rules.scroll_at_ms;
  if (start === null) return;
  const scrollTo = global.scrollTo.bind(global);

  realm.at(start, gone, () => {
    const rendering = getRendering();
    const { scrollY: home, innerHeight } = global;
    const bottom = (global.document.scrollingElement?.scrollHeight ?? 0) - innerHeight;
    if (bottom <= 0 || !(rendering.listensToScroll() || rendering.intersecting.size > 0)) return;

    let wasNear = true;
    /**
     * @param {number} delay
     * @param {number} top
     */
    const visit = (delay, top) =>
      realm.at(start + Math.round(delay), gone, () => {
        scrollTo({ top, behavior: "instant" });
        // Real frames are slow, so they are spent only where they could change something.
        const near = rendering.skipsContent || isNearTarget(rendering, innerHeight);
        const framed = near || wasNear;
        wasNear = near;
        if (framed) rendering.checkpoint();
        else rendering.tellScrolled(global.document);
      });
    const steps = Math.min(Math.ceil(bottom / innerHeight), MAX_STEPS);
    for (let step = 1; step <= steps; step++)
      visit((DESCENT_MS * step) / steps, Math.round((bottom * step) / steps));
    visit(DESCENT_MS + STAY_MS, home);
  });
}
