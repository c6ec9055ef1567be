// Workers get the shim in front of their script. The recorder and the proxy put it there for scripts
// from the network, and this file does for the rest.

import { Child, intercept } from "./children.js";
import { absolute, listen, toJson, wrapConstructor, wrapMethods } from "./patch.js";

/** @typedef {import("./realm.js").Realm} Realm */

/** Shared and service workers keep real timers. Their reply to a message is waited for this long. */
const REPLY_PATIENCE_MS = 1000;
const STRICT = /^(?:\s|\/\/.*\n|\/\*[^]*?\*\/)*["']use strict["']/;

/**
 * @param {Global} global
 * @param {Realm} realm
 * @param {() => boolean} gone
 */
export function installWorkers(global, realm, gone) {
  const { holds } = realm;
  const shimmed = shimmedScripts(global, realm);
  /** @type {WeakMap<Worker, {child?: Child, stopped: boolean}>} */
  const workers = new WeakMap();
  const post = global.Worker?.prototype.postMessage;

  wrapConstructor(global, "Worker", (native, [script, options]) => {
    const worker = native(shimmed(script), options);
    /** @type {{child?: Child, stopped: boolean}} */
    const state = { stopped: false };
    workers.set(worker, state);
    const ended = () => state.stopped || gone();
    const starting = holds.add(holds.key("worker", absolute(global, script)), ended);
    listen(worker, ["message", "error"], () => holds.release(starting));
    intercept(realm, worker, (message) => {
      if (message.joining)
        state.child = new Child(realm, (question) => Reflect.apply(post, worker, [question]), ended);
      else state.child?.receive(message);
    });
    return worker;
  });
  wrapMethods(global.Worker?.prototype, ["postMessage"], (native, worker, args) => {
    const child = workers.get(worker)?.child;
    if (child) child.behind = true;
    return native(...args);
  });
  wrapMethods(global.Worker?.prototype, ["terminate"], (native, worker) => {
    const state = workers.get(worker);
    if (state) state.stopped = true;
    state?.child?.leave();
    return native();
  });

  /** @param {EventTarget} port */
  function awaitReply(port) {
    const hold = holds.add("", gone, REPLY_PATIENCE_MS);
    listen(port, ["message"], () => holds.release(hold));
  }
  wrapConstructor(global, "SharedWorker", (native, [script, options]) => {
    const worker = native(shimmed(script), options);
    awaitReply(worker.port);
    wrapMethods(worker.port, ["postMessage"], (send, port, args) => {
      awaitReply(port);
      return send(...args);
    });
    return worker;
  });
  wrapMethods(global.ServiceWorker?.prototype, ["postMessage"], (native, _, args) => {
    if (global.navigator.serviceWorker) awaitReply(global.navigator.serviceWorker);
    return native(...args);
  });
  wrapMethods(
    global.ServiceWorkerContainer?.prototype,
    ["register"],
    async (native, _, [script, options]) => {
      const hold = holds.add(holds.key("service worker", absolute(global, script)), gone);
      /** @type {ServiceWorker | null | undefined} */
      let worker;
      const review = () => (!worker || /activated|redundant/.test(worker.state)) && holds.release(hold);
      try {
        const registration = await native(shimmed(script), options);
        worker = registration.installing ?? registration.active;
        if (worker) listen(worker, ["statechange"], review);
        return registration;
      } finally {
        review();
      }
    },
  );
}

/**
 * @param {Global} global
 * @param {Realm} realm
 * @returns {(script: any) => any} the address to start a worker from, in place of the page's
 */
function shimmedScripts(global, realm) {
  const { Blob, URL } = global;
  const { createObjectURL } = URL;
  /** @type {Map<string, Blob>} */
  const blobs = new Map();
  /** A blob cannot be read synchronously, so its first part is looked at as it is made. */
  const strict = new WeakSet();
  wrapConstructor(global, "Blob", (native, args) => {
    const blob = native(...args);
    if (typeof args[0]?.[0] === "string" && STRICT.test(args[0][0].slice(0, 4096))) strict.add(blob);
    return blob;
  });
  wrapMethods(URL, ["createObjectURL"], (native, _, [blob]) => {
    const url = native(blob);
    blobs.set(url, blob);
    return url;
  });
  wrapMethods(URL, ["revokeObjectURL"], (native, _, [url]) => {
    blobs.delete(url);
    return native(url);
  });

  /** @param {boolean} isStrict */
  function prelude(isStrict) {
    const config = { ...realm.config, realm: realm.holds.key(`${realm.journal.realm} inline worker`) };
    return `${isStrict ? '"use strict";' : ""}(${webtestShim})(self, ${toJson(config)});\n`;
  }

  return (script) => {
    const url = `${script}`;
    const blob = blobs.get(url);
    if (blob)
      return createObjectURL(new Blob([prelude(strict.has(blob)), blob], { type: "text/javascript" }));
    const [, head, base64, body] = /^(data:[^,]*?)(;base64)?,([^]*)/.exec(url) ?? [];
    if (head) {
      const source = base64 ? atob(unescape(body)) : unescape(body);
      return `${head};base64,${btoa(unescape(encodeURIComponent(prelude(STRICT.test(source)))) + source)}`;
    }
    if (realm.config.recording) realm.notify({ worker: absolute(global, script) });
    return script;
  };
}
