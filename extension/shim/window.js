// Puts one window, the top one or a frame, under a realm's clock.

import { installAnimations } from "./animations.js";
import { installAudio } from "./audio.js";
import { Changes } from "./changes.js";
import { installConsole } from "./console.js";
import { installImports } from "./imports.js";
import { Listeners } from "./listeners.js";
import { installLoads } from "./loads.js";
import { listen, selectAll, wrapMethods } from "./patch.js";
import { Rendering } from "./rendering.js";
import { scrollThrough } from "./scrolling.js";
import { installSteps } from "./steps.js";
import { answerProbe } from "./witness.js";

/** How long a document may take to load, in real milliseconds. */
const LOAD_PATIENCE_MS = 20_000;
/** How long a navigation may take to replace the document. A download or a 204 never does. */
const NAVIGATION_PATIENCE_MS = 5000;
/** How many timers with no delay get to run ahead of the load event. */
const TIMERS_BEFORE_LOAD = 50;

/**
 * @typedef {object} Page
 * @property {Global} global
 * @property {import("./realm.js").Realm} realm
 * @property {() => boolean} gone
 * @property {Changes} changes
 * @property {Listeners} listeners
 * @property {Set<() => void>} onLoad
 * @property {Set<Element>} scripts  those that were made or have run, even if they have left the document
 */

/**
 * @param {Global} global
 * @param {import("./realm.js").Realm} realm
 * @param {() => boolean} gone
 * @param {() => void} hookUp  adds listeners to the window, and is called again if it loses them
 * @returns {() => void} what to call for each document that the window gets
 */
export function installWindow(global, realm, gone, hookUp) {
  const changes = new Changes(global);
  const listeners = new Listeners(global);
  const page = { global, realm, gone, changes, listeners, onLoad: new Set(), scripts: new Set() };

  installImports(page);
  if (global === global.top) scrollThrough(page, () => rendering);
  const rendering = new Rendering(page);
  installSteps(page, rendering);
  installLoads(page);
  installAnimations(page, rendering);
  installConsole(page);
  installAudio(global);
  answerProbe(global);
  realm.lookouts.add(() => gone() || changes.review());

  const attach = () => {
    hookUp();
    changes.add(global.document);
    followLoading(page);
  };
  // Opening a document erases the listeners on it and on its window, and loads it anew.
  wrapMethods(global.Document.prototype, ["open", "write", "writeln"], (native, document, args) => {
    const reopens = document === global.document && document.readyState === "complete";
    const result = native(...args);
    if (reopens && document.readyState !== "complete") attach();
    return result;
  });
  wrapMethods(global.Document.prototype, ["close"], (native, document) => {
    native();
    if (document === global.document && document.readyState !== "complete") holdUntilLoaded(page);
  });
  return () => {
    attach();
    if (global.document.readyState !== "complete" && global.location.href !== "about:blank")
      holdUntilLoaded(page);
    else changes.start();
  };
}

/** @param {Page} page */
function holdUntilLoaded({ global, realm, gone, changes }) {
  // A replay fails the requests that never ended, so there the load event always comes.
  const key = realm.holds.key(realm.config.recording ? "the load event of" : "loading", global.location.href);
  const hold = realm.holds.add(key, gone, LOAD_PATIENCE_MS);
  hold.onGiveUp = () => changes.start();
  listen(
    global.document,
    ["readystatechange"],
    () => global.document.readyState === "complete" && realm.holds.release(hold),
  );
}

/** @param {Page} page */
function followLoading({ global, realm, gone, changes, onLoad }) {
  const { document } = global;
  /** @param {() => void} run */
  const justBeforeLoad = (run) =>
    listen(document, ["readystatechange"], () => document.readyState === "complete" && run());
  const holdForNavigation = () => realm.holds.add("", gone, NAVIGATION_PATIENCE_MS);

  justBeforeLoad(() => {
    changes.start();
    for (const run of onLoad) run();
    const refresh = selectAll(document, "meta[http-equiv=refresh i]")[0]?.content ?? "";
    if (parseFloat(refresh) * 1000 <= realm.config.rules.snapshot_at_ms && /url/i.test(refresh))
      holdForNavigation();
  });
  // Pages count on these running before the load event: jQuery's ready handlers do. Each gets a
  // listener of its own, because promises settle between listeners.
  if (global === globalThis && global === global.top) {
    for (let count = 0; count < TIMERS_BEFORE_LOAD; count++) justBeforeLoad(() => realm.runDueTimer());
  }
  listen(global, ["beforeunload"], (event) => event.isTrusted && holdForNavigation());
}
