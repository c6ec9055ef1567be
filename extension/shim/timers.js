// Every way that a page can ask to be called later.

import { promised, wrapMethods } from "./patch.js";
import { FRAME_MS } from "./realm.js";

/** HTML slows timers that are nested deeper than this to 4 ms. */
const MAX_FAST_NESTING = 5;
const IDLE_PERIOD_MS = 50;

/**
 * @param {Global} global
 * @param {import("./realm.js").Realm} realm
 * @param {() => boolean} gone
 */
export function installTimers(global, realm, gone) {
  const { eval: evaluate, reportError, AbortController, DOMException } = global;
  const live = new Set();
  let lastId = 0;
  // Promises carry a chain of timers on too, so depth is counted by instant rather than by call.
  let nesting = { at: -1, depth: 0 };

  /**
   * @param {number} id
   * @param {number} instant
   * @param {() => void} callback
   */
  function schedule(id, instant, callback) {
    live.add(id);
    realm.at(
      instant,
      () => !live.has(id) || gone(),
      () => {
        live.delete(id);
        try {
          callback();
        } catch (error) {
          reportError.call(global, error);
        }
      },
    );
    return id;
  }

  /**
   * @param {number} id
   * @param {any} delay
   * @param {() => void} callback
   */
  function after(id, delay, callback) {
    const depth = nesting.at === realm.now ? nesting.depth + 1 : 1;
    const wait = Math.max(delay | 0, depth > MAX_FAST_NESTING ? 4 : 0);
    return schedule(id, realm.now + wait, () => {
      nesting = { at: realm.now, depth };
      callback();
    });
  }

  /**
   * @param {any} handler
   * @param {any[]} args
   */
  const call = (handler, args) =>
    typeof handler === "function" ? Reflect.apply(handler, global, args) : evaluate(`${handler}`);

  wrapMethods(global, ["setTimeout"], (_, __, [handler, delay, ...args]) =>
    after(++lastId, delay, () => call(handler, args)),
  );
  wrapMethods(global, ["setInterval"], (_, __, [handler, delay, ...args]) => {
    const id = ++lastId;
    return after(id, delay, function tick() {
      after(id, delay, tick);
      call(handler, args);
    });
  });
  wrapMethods(global, ["requestAnimationFrame"], (_, __, [callback]) =>
    schedule(++lastId, realm.nextMultiple(FRAME_MS), () => callback(realm.read())),
  );
  wrapMethods(global, ["requestIdleCallback"], (_, __, [callback]) =>
    schedule(++lastId, realm.nextMultiple(FRAME_MS), () => {
      const end = realm.read() + IDLE_PERIOD_MS;
      callback({ didTimeout: false, timeRemaining: () => Math.max(0, end - realm.read()) });
    }),
  );
  wrapMethods(
    global,
    ["clearTimeout", "clearInterval", "cancelAnimationFrame", "cancelIdleCallback"],
    (_, __, [id]) => void live.delete(Number(id)),
  );

  const later = (/** @type {any} */ delay) => promised((resolve) => after(++lastId, delay, resolve));
  wrapMethods(global.Scheduler?.prototype, ["yield"], () => later(0));
  wrapMethods(global.Scheduler?.prototype, ["postTask"], async (_, __, [callback, options]) => {
    await later(options?.delay);
    options?.signal?.throwIfAborted();
    return callback();
  });
  wrapMethods(global.AbortSignal, ["timeout"], (_, __, [delay]) => {
    const controller = new AbortController();
    after(++lastId, delay, () =>
      controller.abort(new DOMException("The operation timed out.", "TimeoutError")),
    );
    return controller.signal;
  });

  for (const port of [global.MessagePort, global.BroadcastChannel]) {
    wrapMethods(port?.prototype, ["postMessage"], (native, _, args) => {
      realm.activity++;
      return native(...args);
    });
  }
}
