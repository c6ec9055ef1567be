// `fetch` and `XMLHttpRequest`: they hold the clock, and their replies come in the recorded order.

import { absolute, lasting, listen, promised, wrapConstructor, wrapMethods } from "./patch.js";

/** @typedef {import("./realm.js").Realm} Realm */

/** A page that asks for one path more often than this is polling in a loop, and each reply takes time. */
const FREE_REPEATS = 50;
const MS_PER_FURTHER_REPEAT = 100;

const XHR_EVENTS = ["readystatechange", "progress", "load", "error", "timeout", "loadend"];

/**
 * @param {Global} global
 * @param {Realm} realm
 * @param {() => boolean} gone
 */
export function installRequests(global, realm, gone) {
  /** @type {Map<string, number>} */
  const repeats = new Map();

  /**
   * @param {string} url
   * @param {() => void} handOver  gives the page the reply, or as much of a stream as has come
   */
  function begin(url, handOver) {
    const hold = realm.holds.add(realm.holds.key("request to", url), gone);
    const repeat = (repeats.get(lasting(url)) ?? 0) + 1;
    repeats.set(lasting(url), repeat);
    const arrive = () => {
      const rank = realm.rankOf(hold.key);
      const deliver = () => realm.deliver(rank, gone, handOver);
      if (repeat > FREE_REPEATS) realm.at(realm.now + MS_PER_FURTHER_REPEAT, gone, deliver);
      else deliver();
    };
    hold.onGiveUp = () => hold.received !== null && arrive();
    return {
      progress: (/** @type {number} */ received) => realm.holds.progress(hold, received),
      end: () => realm.holds.release(hold) && arrive(),
      cancel: () => realm.holds.release(hold),
    };
  }

  installFetch(global, begin);
  installXhr(global, begin);
}

/** @typedef {(url: string, handOver: () => void) => {progress(received: number): void, end(): void, cancel(): void}} Begin */

/**
 * @param {Global} global
 * @param {Begin} begin
 */
function installFetch(global, begin) {
  wrapMethods(global, ["fetch"], (native, _, args) =>
    promised(async (resolve, reject) => {
      /** @type {Response | undefined} */
      let response;
      /** @type {unknown} */
      let failure;
      const request = begin(absolute(global, args[0]?.url ?? args[0]), () =>
        response ? resolve(response) : reject(failure),
      );
      try {
        response = /** @type {Response} */ (await native(...args));
        // Reading a copy to its end leaves the page's own body waiting in memory.
        const reader = response.body && response.clone().body?.getReader();
        for (let received = 0; reader;) {
          request.progress(received);
          const { done, value } = await reader.read();
          if (done) break;
          received += value.length;
        }
      } catch (error) {
        failure = error;
      }
      request.end();
    }),
  );
}

/**
 * The real events are swallowed, and played again when it is the reply's turn.
 * @param {Global} global
 * @param {Begin} begin
 */
function installXhr(global, begin) {
  const { XMLHttpRequest, Event, ProgressEvent } = global;
  /**
   * @typedef {object} Exchange
   * @property {string} url
   * @property {boolean} async
   * @property {ReturnType<Begin>} [request]
   * @property {Map<string, {event: any, readyState: number}>} events  the last of each type and state
   */
  /** @type {WeakMap<XMLHttpRequest, Exchange>} */
  const exchanges = new WeakMap();

  /** @param {any} event */
  function swallow(event) {
    const { request, events } = exchanges.get(event.target) ?? {};
    if (!event.isTrusted || !request || !events) return;
    event.stopImmediatePropagation();
    const { readyState } = event.target;
    events.set(event.type === "progress" ? "progress" : `${event.type} ${readyState}`, { event, readyState });
    if (event.type === "progress") request.progress(event.loaded);
    if (event.type === "loadend") request.end();
  }

  /**
   * @param {XMLHttpRequest} xhr
   * @param {Exchange} exchange
   */
  function play(xhr, exchange) {
    for (const { event, readyState } of exchange.events.values()) {
      // A handler may open the request anew, and then only what follows the last state still fires.
      const reused = exchanges.get(xhr) !== exchange;
      if (reused && (readyState < 4 || event.type === "readystatechange")) return;
      if (readyState < 4) Object.defineProperty(xhr, "readyState", { value: readyState, configurable: true });
      const { type, lengthComputable, loaded, total } = event;
      xhr.dispatchEvent(
        type === "readystatechange"
          ? new Event(type)
          : new ProgressEvent(type, { lengthComputable, loaded, total }),
      );
      Reflect.deleteProperty(xhr, "readyState");
    }
  }

  /** @param {XMLHttpRequest} xhr */
  function forget(xhr) {
    exchanges.get(xhr)?.request?.cancel();
    exchanges.delete(xhr);
  }

  // Chromium calls a request's listeners in the order in which they were added, whatever their phase.
  wrapConstructor(global, "XMLHttpRequest", (native, args) => {
    const xhr = native(...args);
    listen(xhr, XHR_EVENTS, swallow);
    return xhr;
  });
  const prototype = XMLHttpRequest?.prototype;
  wrapMethods(prototype, ["open"], (native, xhr, args) => {
    forget(xhr);
    exchanges.set(xhr, {
      url: absolute(global, args[1]),
      async: args.length < 3 || !!args[2],
      events: new Map(),
    });
    return native(...args);
  });
  wrapMethods(prototype, ["abort"], (native, xhr) => {
    forget(xhr);
    return native();
  });
  wrapMethods(prototype, ["send"], (native, xhr, args) => {
    const exchange = exchanges.get(xhr);
    native(...args);
    if (!exchange?.async) return;
    exchange.request = begin(exchange.url, () => exchanges.get(xhr) === exchange && play(xhr, exchange));
  });
}
