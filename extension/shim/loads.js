// Scripts, stylesheets, images, frames, media and fonts hold the clock until they have loaded.

import { absolute, isRendered, listen, selectAll, wrapAccessors, wrapMethods } from "./patch.js";

/** @typedef {import("./window.js").Page} Page */

const LOADERS = "script, link, style, img, iframe, video, audio";
const SOURCES = ["src", "srcset", "srcdoc", "href", "rel"];
const ENDINGS = ["load", "error", "loadedmetadata"];
const SCRIPT_TYPES = /^$|^module$|(java|ecma)script/i;
/** An element can look as if it were loading and never be. With no request open, it gets this long. */
const FRUITLESS_MS = 3000;

/** @param {Page} page */
export function installLoads(page) {
  const { global, realm, changes } = page;
  const { holds } = realm;
  /** @type {WeakMap<Element, {url: string, hold: import("./holds.js").Hold}>} */
  const loading = new WeakMap();
  /** Only a script that was made by `createElement` runs when it is inserted, and only once. */
  const unstarted = new WeakSet();
  /** A frame with an empty `src` may load as it is inserted, before it can be watched. */
  const hasLoaded = new WeakSet();
  const ended = noteLoadOrder(page);

  /**
   * @param {any} element
   * @returns {string} the address that it is loading, if any
   */
  function pending(element) {
    if (!element.isConnected && element.localName !== "img") return "";
    switch (element.localName) {
      case "script": {
        const runs = SCRIPT_TYPES.test(element.type) && !element.noModule;
        return runs && element.src && unstarted.delete(element) ? element.src : "";
      }
      case "link":
        return /^(stylesheet|preload|modulepreload)$/i.test(element.rel) &&
          !element.sheet &&
          !element.disabled
          ? element.href
          : "";
      case "style":
        return element.textContent.includes("@import") ? "style:" : "";
      case "img":
        return element.complete ? "" : element.src || "srcset:";
      case "iframe":
        if (element.srcdoc) return "srcdoc:";
        if (element.getAttribute("src") === "" && hasLoaded.has(element)) return "";
        return /^(https?|blob|data):/.test(element.src) ? element.src : "";
      case "video":
      case "audio":
        return element.readyState === 0 && element.preload !== "none"
          ? element.src || selectAll(element, "source[src]")[0]?.src
          : "";
      default:
        return "";
    }
  }

  /** @param {any} element */
  function watch(element) {
    const url = pending(element);
    const earlier = loading.get(element);
    if (!url || (earlier?.url === url && holds.open.has(earlier.hold))) return;
    if (earlier) holds.release(earlier.hold);
    const removable = !/^(img|script)$/.test(element.localName);
    const gone = () => page.gone() || (removable && !element.isConnected);
    const patience = /^(http|srcset)/.test(url) ? undefined : FRUITLESS_MS;
    const hold = holds.add(holds.key(`<${element.localName}>`, url), gone, patience);
    loading.set(element, { url, hold });

    // When a lazy load starts depends on real frames, so it is started now.
    const lazy = element.loading === "lazy";
    if (lazy) element.loading = "eager";
    listen(element, ENDINGS, (event) => {
      if (!holds.release(hold)) return;
      if (lazy) element.loading = "lazy";
      changes.dirty = true;
      ended(event);
    });
  }

  changes.onElement.add((element, attribute) => {
    if (attribute && !SOURCES.includes(attribute)) return;
    watch(element);
    if (!attribute && element.firstElementChild) selectAll(element, LOADERS).forEach(watch);
  });
  changes.onRoot.add((root) => {
    listen(root, ["load", "error"], ended);
    listen(root, ["load"], ({ target }) => hasLoaded.add(target));
  });
  page.onLoad.add(() => {
    for (const root of changes.roots)
      selectAll(root, "img[loading=lazy], iframe[loading=lazy]").forEach(watch);
  });
  wrapAccessors(global.HTMLImageElement.prototype, "set", ["src", "srcset"], (native, image, args) => {
    native(...args);
    if (image.ownerDocument === global.document) watch(image);
  });
  wrapMethods(global.Document.prototype, ["createElement", "createElementNS"], (native, _, args) => {
    const element = native(...args);
    if (element.localName === "script") for (const set of [unstarted, page.scripts]) set.add(element);
    return element;
  });

  waitForFonts(page);
}

/**
 * A font starts to load when text is first laid out in it.
 * @param {Page} page
 */
function waitForFonts({ global, realm, changes, gone }) {
  /** @type {import("./holds.js").Hold | undefined} */
  let hold;
  /** @type {Promise<unknown> | undefined} */
  let awaited;
  changes.onChange.add(async () => {
    const { fonts, documentElement } = global.document;
    if (!fonts?.size || hold) return;
    if (documentElement) isRendered(documentElement);
    // Servo has no status, and shows that fonts are loading by a new promise.
    if (fonts.status ? fonts.status !== "loading" : fonts.ready === awaited) return;
    hold = realm.holds.add(realm.holds.key("web fonts"), gone);
    await (awaited = fonts.ready);
    realm.holds.release(hold);
    hold = undefined;
    changes.dirty = true;
  });
}

/**
 * Journals the order of loads that can race, and on replay tells the proxy of each, so that it can
 * keep the next one back until then.
 * @param {Page} page
 * @returns {(event: Event) => void} what to call when an element has loaded or failed
 */
function noteLoadOrder({ global, realm, listeners, scripts }) {
  const seen = new WeakSet();
  let previousScript = { url: "", async: false };

  /** @param {string} url */
  function note(url) {
    if (url.startsWith("http") && !realm.journal.loads.includes(url)) realm.journal.loads.push(url);
  }

  return (event) => {
    const element = /** @type {any} */ (event.target);
    if (seen.has(event) || !element.src) return;
    seen.add(event);
    const url = absolute(global, element.currentSrc || element.src);
    if (element.localName === "script") {
      scripts.add(element);
      // Scripts that run in order matter only next to one that does not.
      if (element.async) note(previousScript.url);
      if (element.async || previousScript.async) note(url);
      previousScript = { url, async: element.async };
    } else if (element.localName === "img" && listeners.awaitsLoad(element)) {
      note(url);
    }
    if (realm.recorded && realm.recorded.loads.length > 1) realm.notify({ loaded: url });
  };
}
