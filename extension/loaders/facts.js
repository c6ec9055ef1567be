// The imports with which the probe collects facts (`crates/probe/src/facts/page.rs`).

/** @param {Global} global */
export function factImports(global) {
  const { CustomEvent, document, performance } = global;
  const { parse } = JSON;
  const dispatchEvent = performance.dispatchEvent.bind(performance);
  /** @type {WeakMap<Node, number>} */
  let places = new WeakMap();
  /** @type {DocumentFragment | undefined} */
  let nothing;

  return {
    set_place(/** @type {Node} */ node, /** @type {number} */ index) {
      if (index === 0) places = new WeakMap();
      places.set(node, index);
    },
    place: (/** @type {Node} */ node) => places.get(node),
    ask_shim(/** @type {string} */ check) {
      let answer = "[]";
      const hear = (/** @type {any} */ event) => (answer = event.detail);
      performance.addEventListener("webtest-facts", hear);
      dispatchEvent(new CustomEvent("webtest-ask", { detail: check }));
      performance.removeEventListener("webtest-facts", hear);
      return parse(answer).map(String);
    },

    object: (/** @type {any} */ of, /** @type {string} */ name) => of[name],
    property: (/** @type {any} */ of, /** @type {string} */ name) => `${of[name] ?? ""}`,

    sheets: (/** @type {Document} */ root) =>
      [...root.styleSheets, ...adoptedBy(root)].filter((sheet) => !sheet.disabled),
    serialize(/** @type {CSSStyleSheet} */ sheet) {
      try {
        return [...sheet.cssRules].map((rule) => rule.cssText).join("\n");
      } catch {
        return "";
      }
    },
    resolve: (/** @type {string} */ address, /** @type {string} */ base) =>
      URL.canParse(address, base) ? new URL(address, base).href : "",
    is_selector(/** @type {string} */ text) {
      try {
        return !(nothing ??= document.createDocumentFragment()).querySelector(text);
      } catch {
        return false;
      }
    },
    supports: (/** @type {string} */ name, /** @type {string} */ value) => global.CSS.supports(name, value),
    supports_condition: (/** @type {string} */ condition) => global.CSS.supports(condition),
    matches_media: (/** @type {any} */ root, /** @type {string} */ query) =>
      !!(root.ownerDocument ?? root).defaultView.matchMedia(query)?.matches,

    pixels(/** @type {any} */ source, /** @type {number} */ width, /** @type {number} */ height) {
      if (width * height === 0) return new Uint8Array();
      const copy = new global.OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
      copy?.drawImage(source, 0, 0, width, height);
      return copy?.getImageData(0, 0, width, height).data;
    },
    animations: (/** @type {Document} */ root) => [...(root.getAnimations?.() ?? [])],
    computed_timing: (/** @type {AnimationEffect} */ effect) => effect.getComputedTiming(),
  };
}

/**
 * A Firefox content script sees this list only as the page does.
 * @param {any} root
 * @returns {CSSStyleSheet[]}
 */
function adoptedBy(root) {
  const adopted = (root.wrappedJSObject ?? root).adoptedStyleSheets;
  const sheets = [];
  for (let index = 0; index < (adopted?.length ?? 0); index++) sheets[index] = adopted[index];
  return sheets;
}
