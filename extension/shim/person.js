// Tells the recorder what a person does to a live page, as steps.

import { realTimeout } from "./holds.js";
import { listen } from "./patch.js";
import { targetOf } from "./targets.js";

/** A mouse that stays on an element for this long is hovering over it, not passing by. */
const DWELL_MS = 120;
/** A move in history this soon after a step is that step's doing. */
const CONSEQUENCE_MS = 500;
const MODIFIERS = /** @type {const} */ ([
  ["Control", "ctrlKey"],
  ["Alt", "altKey"],
  ["Meta", "metaKey"],
  ["Shift", "shiftKey"],
]);
/** In a field, these keys do more than edit its text. */
const COMMAND_KEYS = /^(Enter|Escape|Tab|ArrowUp|ArrowDown)$/;
const NOT_TEXT = /^(button|checkbox|color|file|image|radio|range|reset|submit)$/;

/** The virtual instant of this document's last step, once a person has the page. */
let lastDeed = NaN;

/**
 * Called when time becomes real.
 * @param {import("./realm.js").Realm} realm
 */
export function handOver(realm) {
  lastDeed = realm.now;
}

/** @param {import("./realm.js").Realm} realm */
export function sinceDeed(realm) {
  return Math.round(realm.now - lastDeed) || 0;
}

/** @param {any} element */
function takesText(element) {
  const isField = /^(input|textarea)$/.test(element.localName) && !NOT_TEXT.test(element.type);
  return isField || element.isContentEditable;
}

/** @param {import("./window.js").Page} page */
export function watchPerson({ global, realm, changes }) {
  /** @type {Element | undefined} */
  let hovered;
  /** While the next page loads, the mouse and the wheel are idle: a replay will be on that page by then. */
  let leaving = false;

  /** @param {{do: string} & Record<string, unknown>} action */
  function did(action) {
    if (leaving && /hover|scroll/.test(action.do)) return;
    leaving = false;
    if (action.do !== "scroll") hovered = undefined;
    realm.notify({ deed: { action, after_ms: sinceDeed(realm) } });
    if (realm.resumed) lastDeed = realm.now;
  }

  /**
   * @param {EventTarget} root
   * @param {string} type
   * @param {(element: any, event: any) => void} note
   */
  const on = (root, type, note) =>
    listen(root, [type], (event) => event.isTrusted && note(event.composedPath()[0], event));

  /** Fields that have hidden their text, which a page may offer to reveal. */
  const secret = new WeakSet();
  function watchWindow() {
    on(global, "mouseover", (element) => {
      hovered = element;
      const dwelt = () => hovered === element && element.isConnected && realm.resumed;
      realTimeout(() => dwelt() && did({ do: "hover", target: targetOf(element) }), DWELL_MS);
    });
    on(global, "mouseout", () => (hovered = undefined));
    on(global, "mousedown", (element, { button, detail, offsetX }) => {
      const onScrollbar = element.clientWidth > 0 && offsetX > element.clientWidth + element.clientLeft;
      if (button !== 0 || onScrollbar || element.closest("select")) return;
      did({ do: detail === 2 ? "double-click" : "click", target: targetOf(element) });
    });
    on(global, "focusin", (element) => element.type === "password" && secret.add(element));
    on(global, "input", (element) => {
      const target = targetOf(element);
      const password = element.type === "password" || secret.has(element);
      if (element.localName === "select") did({ do: "select", target, option: element.value });
      else if (takesText(element))
        did({ do: "type", target, text: element.value ?? element.innerText, password });
    });
    on(global, "keydown", (element, event) => {
      const held = MODIFIERS.filter(([, flag]) => event[flag]).map(([name]) => name);
      const edits =
        takesText(element) && (!COMMAND_KEYS.test(event.key) || isNewLine(element, event.key, held));
      if (edits || event.isComposing || element.localName === "select" || isHotkey(event)) return;
      did({ do: "press", key: [...held, event.key === " " ? "Space" : event.key].join("+") });
    });
    on(global, "scroll", (node) => {
      if (!realm.resumed) return;
      const element = node.nodeType === 1 ? node : global.frameElement;
      const [x, y] =
        node.nodeType === 1 ? [node.scrollLeft, node.scrollTop] : [global.scrollX, global.scrollY];
      did({ do: "scroll", target: element ? targetOf(element) : null, x, y });
    });
    if (global !== global.top) return;
    // What the address bar and the history buttons do. A link or a form leaves a referrer.
    on(global, "pageshow", (_, { persisted }) => {
      const type = /** @type {any} */ (navigations()[0])?.type;
      if (type === "reload") did({ do: "reload" });
      else if (persisted || type === "back_forward" || !global.document.referrer) arrived();
    });
    on(global, "popstate", () => realm.resumed && sinceDeed(realm) > CONSEQUENCE_MS && arrived());
    on(global, "beforeunload", () => {
      leaving = true;
      realm.notify({ journal: realm.journal });
    });
  }
  const navigations = global.performance.getEntriesByType.bind(global.performance, "navigation");
  const arrived = () => did({ do: "open", url: global.location.href });
  changes.onRoot.add((root) => root === global.document && watchWindow());
}

/**
 * @param {Element} element
 * @param {string} key
 * @param {string[]} held
 */
function isNewLine(element, key, held) {
  return key === "Enter" && element.localName === "textarea" && held.includes("Shift");
}

/**
 * Whether the key means something only with another, or is the browser's or the extension's.
 * @param {KeyboardEvent} event
 */
function isHotkey({ key, altKey }) {
  return altKey || !/^(.|Enter|Escape|Tab|Backspace|Delete|Home|End|Page.*|Arrow.*)$/u.test(key);
}
