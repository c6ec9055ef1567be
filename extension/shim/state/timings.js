// Reads how long a page took. It runs in a sandbox that sees the browser's own objects, whatever the
// page and the shim have put in their place.

/** @returns {Record<string, number>} milliseconds, by the name of the metric */
export function readTimings() {
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (recorded("navigation"));
  const timings = {
    "first-contentful-paint": recorded("paint").find((it) => it.name === "first-contentful-paint")?.startTime,
    "largest-contentful-paint": recorded("largest-contentful-paint").pop()?.startTime,
    "dom-content-loaded": navigation?.domContentLoadedEventEnd,
    load: navigation?.loadEventEnd,
    reflow: timeReflow(document.documentElement),
  };
  // What has not happened reads 0.
  return Object.fromEntries(Object.entries(timings).flatMap(([name, time]) => (time ? [[name, time]] : [])));
}

/** @param {string} type */
function recorded(type) {
  const observer = new window.PerformanceObserver(() => {});
  observer.observe({ type, buffered: true });
  const entries = [...observer.takeRecords()];
  observer.disconnect();
  return entries;
}

/**
 * Throws every box away, and times styling and laying out the page afresh.
 * @param {HTMLElement | null} root
 */
function timeReflow(root) {
  if (!root?.style) return undefined;
  const { cssText } = root.style;
  root.style.setProperty("display", "none", "important");
  root.getBoundingClientRect();
  const start = window.performance.now();
  root.style.cssText = cssText;
  root.getBoundingClientRect();
  return window.performance.now() - start;
}
