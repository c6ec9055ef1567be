// The page shim. It runs before a page's own scripts, in every frame and worker, and makes the page
// do the same thing on every load. `docs/replay.md` gives the rules.
//
// The build joins these modules into the body of `function webtestShim(global, config)`.

import { installChannels } from "./channels.js";
import { Child, envelope, follow, intercept } from "./children.js";
import { installClocks } from "./clocks.js";
import { conduct, connect } from "./conductor.js";
import { installEnvironment } from "./environment.js";
import { realNow } from "./holds.js";
import { IMPORT } from "./imports.js";
import { installOperations } from "./operations.js";
import { lasting, listen, wrapAccessors, wrapMethods } from "./patch.js";
import { installRandom, streamOf } from "./random.js";
import { Realm } from "./realm.js";
import { installRequests } from "./requests.js";
import { installTimers } from "./timers.js";
import { installWindow } from "./window.js";
import { installWorkers } from "./workers.js";

/** A window's way of taking a same-origin frame into its realm. Its presence marks the window as done. */
const ADOPT = Symbol.for("webtest");

/**
 * @param {Global} global
 * @param {Config} config
 */
export function main(global, config) {
  if (global.document) startWindow(global, config);
  else if (global.DedicatedWorkerGlobalScope) startWorker(global, config);
  else startFreeWorker(global, config);
}

/**
 * @param {Global} global
 * @param {Realm} realm
 * @param {() => boolean} gone
 * @param {string} name
 */
function installCommon(global, realm, gone, name) {
  installClocks(global, realm.config.frozen_at, () => realm.read());
  installRandom(global, realm.config, name);
  installEnvironment(global, realm.config.environment);
  installTimers(global, realm, gone);
  installRequests(global, realm, gone);
  installOperations(global, realm, gone);
  installChannels(global, realm, gone);
  installWorkers(global, realm, gone);
}

/**
 * @param {Global} global
 * @param {Config} config
 */
function startWindow(global, config) {
  Object.defineProperty(global, IMPORT, {
    value: (/** @type {string} */ url) => import(url),
    configurable: true,
  });
  if (global[ADOPT]) return global[ADOPT](global);
  for (let ancestor = global; ancestor !== ancestor.parent;) {
    ancestor = /** @type {Global} */ (ancestor.parent);
    const adopt = reach(ancestor)?.[ADOPT];
    if (adopt) return adopt(global);
  }

  const isTop = global === global.top;
  const realm = new Realm(`${isTop ? "page" : "frame"} ${lasting(global.location.href)}`, config);
  const hostSays = connect(global, realm);
  adoptWindow(global, realm, isTop ? leadFrames(realm) : joinTop(global, realm));
  if (isTop) conduct(global, realm, hostSays);
}

/**
 * A window, if it is of this origin.
 * @param {any} window
 * @returns {Global | undefined}
 */
function reach(window) {
  try {
    return window?.document && window;
  } catch {
    return undefined;
  }
}

/** @typedef {(message: any, event: MessageEvent) => void} Receiver */

/**
 * @param {Global} global
 * @param {Realm} realm
 * @param {Receiver} receive
 */
function adoptWindow(global, realm, receive) {
  /** @type {Document | undefined} */
  let document;
  const adopt = (/** @type {Global} */ frame) => {
    if (frame !== global)
      return (frame[ADOPT] ?? ((/** @type {Global} */ it) => adoptWindow(it, realm, () => {})))(frame);
    // A frame's first real document can take over the window of the blank one before it.
    if (document !== global.document) enter();
    document = global.document;
  };
  Object.defineProperty(global, ADOPT, { value: adopt });
  // After a navigation, `global` stands for the frame's next window.
  const gone = () => global.closed || reach(global)?.[ADOPT] !== adopt;

  const enter = installWindow(global, realm, gone, () => intercept(realm, global, receive));
  installCommon(global, realm, gone, streamOf(global, realm));
  adopt(global);

  // A frame that is used in the task that made it has not been given the shim yet.
  const frames = global.HTMLIFrameElement.prototype;
  const windowOf = Object.getOwnPropertyDescriptor(frames, "contentWindow")?.get;
  wrapAccessors(frames, "get", ["contentWindow", "contentDocument"], (native, element) => {
    const frame = reach(windowOf?.call(element));
    if (frame) adopt(frame);
    return native();
  });
}

/**
 * @param {Realm} realm
 * @returns {Receiver}
 */
function leadFrames(realm) {
  /** @type {Map<string, {child: Child, source: Window}>} */
  const frames = new Map();
  return (message, event) => {
    const source = /** @type {Window | null} */ (event.source);
    if (!message.joining) return frames.get(message.from)?.child.receive(message);
    if (!source) return;
    for (const earlier of frames.values()) if (earlier.source === source) earlier.child.leave();
    const child = new Child(
      realm,
      (question) => source.postMessage(question, "*"),
      () => source.closed,
    );
    frames.set(message.from, { child, source });
  };
}

/**
 * @param {Global} global
 * @param {Realm} realm
 * @returns {Receiver}
 */
function joinTop(global, realm) {
  const from = `${Math.random()}`;
  const { top } = global;
  const post = (/** @type {object} */ message) => top?.postMessage(envelope({ from, ...message }), "*");
  listen(global, ["pagehide"], () => post({ leaving: true }));
  post({ joining: true });
  return follow(realm, post);
}

/**
 * @param {Global} global
 * @param {Config} config
 */
function startWorker(global, config) {
  const realm = new Realm(config.realm ?? `worker ${lasting(global.location.href)}`, config);
  const postMessage = global.postMessage.bind(global);
  const post = (/** @type {object} */ message) => postMessage(envelope(message));
  realm.notify = (notice) => post({ notice });
  intercept(realm, global, follow(realm, post));
  wrapMethods(global, ["close"], (native) => {
    post({ leaving: true });
    native();
  });
  installCommon(global, realm, () => false, realm.journal.realm);
  post({ joining: true });
}

/**
 * A shared or service worker outlives its pages, so none of them steps it: its clock starts at the
 * recorded moment and runs at the real rate.
 * @param {Global} global
 * @param {Config} config
 */
function startFreeWorker(global, config) {
  installClocks(global, config.frozen_at, realNow);
  installRandom(global, config, config.realm ?? lasting(global.location.href));
  installEnvironment(global, config.environment);
}
