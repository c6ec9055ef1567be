// Stands in for the extension where WebDriver drives the browser. It runs before the shim and the page,
// in the page's own world, so it saves what it will need later.
// `crates/engine/src/webdriver/bridge.rs` calls it.

import { saveDom } from "../dom.js";
import { dispatch, listen, selectAll, wrapAccessors, wrapMethods } from "../../shim/patch.js";
import { restoreStorage } from "../../shim/state/storage.js";
import { adapted } from "./adapt.js";
import { camera } from "./camera.js";
import { hasFont } from "./fonts.js";
import { ANIMATION_RULES, Sheets, scrollbarRules } from "./sheets.js";

const BRIDGE = "__webtestBridge";
const { atob, btoa, CustomEvent, performance, Uint8Array } = window;
const { fromCharCode } = String;
/** How many bytes fit in the arguments of one call. */
const CHUNK = 8192;

/**
 * @typedef {object} BridgeConfig
 * @property {string} wasm  the probe, in Base64
 * @property {string | null} css
 * @property {{user_agent: string, languages: string[], scrollbar_width: number}} environment
 * @property {boolean} measures_text
 * @property {OriginStorage | null} storage
 */

/** @param {BridgeConfig} config */
export function connectHost({ wasm, css, environment, measures_text, storage }) {
  const global = /** @type {Global} */ (window);
  removeOwnElements();
  restoreIdentity(environment);
  try {
    if (storage) restoreStorage(storage);
  } catch {
    // A frame can be denied storage, and the page then meets the same refusal.
  }

  // A document that comes back from the history's cache would never settle again.
  listen(global, ["pageshow"], (event) => event.isTrusted && event.persisted && location.reload());

  // Asking for a frame's window makes the shim take in a document that has had no first script.
  listen(document, ["load"], ({ target }) => target.contentWindow);

  const outer = outerBridge();
  /** @type {WeakMap<Element, ShadowRoot>} */
  const roots = outer?.roots ?? new WeakMap();
  const shadowRoot = (/** @type {Element} */ host) => roots.get(host) ?? host.shadowRoot;
  const everywhere = ANIMATION_RULES + (css ?? "");
  // A first layer ranks as a user stylesheet does: below the page's rules, or above them if important.
  const sheets = new Sheets(
    `@layer { :root { image-animation: paused } ${scrollbarRules(environment.scrollbar_width)} ${everywhere} }`,
  );
  sheets.addTo(document);
  if (everywhere) sheets.stayIn(global);
  wrapMethods(Element.prototype, ["attachShadow"], (native, host, args) => {
    const root = native(...args);
    roots.set(host, root);
    if (everywhere) sheets.addTo(root);
    return root;
  });

  /** @type {Element[]} */
  const frames = [];
  const dom = saveDom(global, {
    shadowRoot,
    frameId: (frame) => (Reflect.get(frame, "contentWindow") ? frames.push(frame) - 1 : undefined),
  });
  // A policy that the page declares later could forbid compiling. A frame of its parent's origin is read from there.
  const probe = outer ? undefined : loadProbe(adapted(dom, measures_text), fromBase64(wasm));

  const bridge = {
    roots,
    notices: collectNotices(),
    cue: (/** @type {string} */ detail) => dispatch(performance, new CustomEvent("webtest-host", { detail })),
    probe(/** @type {string} */ request) {
      if (everywhere) sheets.addThroughout(document, shadowRoot);
      return probe && toBase64(probe.probe(fromBase64(request)));
    },
    icons: () =>
      selectAll(document, "link[rel*=icon i], link[rel=manifest i]").reduce(
        (lines, link) => `${lines}\n${link.href}`,
        `${location.origin}/favicon.ico`,
      ),
    installedFonts: (/** @type {string[]} */ names) => names.filter(hasFont),
    frame: (/** @type {number} */ id) => frames[id],
    ...camera(global),
  };
  Object.defineProperty(global, BRIDGE, { value: bridge, configurable: true });
}

/** The page must not count the elements that the proxy has added. */
function removeOwnElements() {
  const script = document.currentScript;
  script?.previousElementSibling?.remove();
  script?.remove();
}

/**
 * The page asks for what it asked for when it was recorded only if it sees the same browser.
 * @param {BridgeConfig["environment"]} environment
 */
function restoreIdentity({ user_agent, languages }) {
  const values = { userAgent: user_agent, language: languages[0], languages: Object.freeze(languages) };
  for (const [name, value] of Object.entries(values)) {
    if (value) wrapAccessors(Navigator.prototype, "get", [name], () => value);
  }
}

/** The parent's bridge, if this is a frame of the same origin. */
function outerBridge() {
  try {
    return parent === window ? undefined : Reflect.get(parent, BRIDGE);
  } catch {
    return undefined;
  }
}

/**
 * The driver asks only the top document, so frames hand their notices up in the shim's envelope.
 * @returns {() => string} takes the notices so far, one on each line
 */
function collectNotices() {
  let lines = "";
  const keep = (/** @type {string} */ notice) => (lines += `${notice}\n`);
  const handUp = (/** @type {string} */ notice) => top?.postMessage({ __webtest: { relayed: notice } }, "*");
  listen(performance, ["webtest-shim"], ({ detail }) => (window === top ? keep : handUp)(detail));
  listen(window, ["message"], ({ data }) => {
    const notice = data?.__webtest?.relayed;
    if (typeof notice === "string" && notice.startsWith('{"loaded"')) keep(notice);
  });
  return () => {
    const taken = lines;
    lines = "";
    return taken;
  };
}

/** @param {string} text */
function fromBase64(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

/** @param {Uint8Array} bytes */
function toBase64(bytes) {
  let binary = "";
  for (let at = 0; at < bytes.length; at += CHUNK)
    binary += fromCharCode.apply(null, /** @type {any} */ (bytes.subarray(at, at + CHUNK)));
  return btoa(binary);
}
