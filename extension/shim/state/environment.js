// Reads the environment that a page sees. `crates/webtest-format/src/environment.rs` has the fields.

export function readEnvironment() {
  const matches = (/** @type {string} */ query) => matchMedia(`(${query})`).matches;
  const { locale, timeZone } = new Intl.DateTimeFormat().resolvedOptions();

  const outer = document.createElementNS("http://www.w3.org/1999/xhtml", "div");
  const inner = outer.appendChild(/** @type {HTMLElement} */ (outer.cloneNode()));
  outer.style.cssText =
    "all: initial !important; position: fixed !important; width: 300px !important; overflow: scroll !important";
  inner.style.cssText = "all: initial !important; display: block !important";
  document.documentElement.append(outer);
  const scrollbar = outer.getBoundingClientRect().width - inner.getBoundingClientRect().width;
  outer.remove();

  /**
   * Only a media query sees a side unrounded. Firefox lays out in sixtieths of a pixel.
   * @param {string} side
   * @param {number} rounded
   */
  function fraction(side, rounded) {
    let sixtieths = 60;
    while (sixtieths > -60 && !matches(`min-${side}: ${rounded + (sixtieths - 0.5) / 60}px`)) sixtieths--;
    return sixtieths / 60;
  }

  return {
    viewport: { width: innerWidth, height: innerHeight },
    viewport_fraction: [fraction("width", innerWidth), fraction("height", innerHeight)],
    screen: { width: screen.width, height: screen.height },
    pixel_ratio: devicePixelRatio,
    scrollbar_width: Math.round(scrollbar * 100) / 100,
    hover: matches("hover: hover"),
    coarse_pointer: matches("pointer: coarse"),
    dark: matches("prefers-color-scheme: dark"),
    reduced_motion: matches("prefers-reduced-motion: reduce"),
    locale,
    languages: [...navigator.languages],
    time_zone: timeZone ?? "UTC",
    user_agent: navigator.userAgent,
    platform: navigator.platform,
    webdriver: navigator.webdriver,
  };
}
