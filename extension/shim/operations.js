// Work that the browser does off the main thread: reading, decoding, compiling and storing.

import { listen, promised, wrapMethods } from "./patch.js";

/** What is not granted within this time is queued behind something that the page itself holds. */
const GRANT_PATIENCE_MS = 2000;
const READS = ["arrayBuffer", "blob", "bytes", "formData", "json", "text"];

/**
 * @param {Global} global
 * @param {import("./realm.js").Realm} realm
 * @param {() => boolean} gone
 */
export function installOperations(global, realm, gone) {
  const { holds } = realm;
  const methodsOf = (/** @type {any} */ type) => [type?.prototype, Object.keys(type?.prototype ?? {})];
  let started = 0;

  /** @type {[string, ...any[]][]} */
  const promising = [
    ["reading a body", global.Response.prototype, READS],
    ["reading a body", global.Request.prototype, READS],
    ["reading a blob", global.Blob.prototype, READS],
    ["decoding an image", global.HTMLImageElement?.prototype, ["decode"]],
    ["decoding an image", global, ["createImageBitmap"]],
    ["encoding an image", global.OffscreenCanvas?.prototype, ["convertToBlob"]],
    ["loading a font", global.FontFace?.prototype, ["load"]],
    ["loading a font", global.FontFaceSet?.prototype, ["load"]],
    ["parsing a stylesheet", global.CSSStyleSheet?.prototype, ["replace"]],
    ["compiling WebAssembly", global.WebAssembly, ["compile", "instantiate"]],
    [
      "looking for a service worker",
      global.ServiceWorkerContainer?.prototype,
      ["getRegistration", "getRegistrations"],
    ],
    ["cryptography", ...methodsOf(global.SubtleCrypto)],
    ["the cache", ...methodsOf(global.CacheStorage)],
    ["the cache", ...methodsOf(global.Cache)],
    ["storage", ...methodsOf(global.StorageManager)],
    ["storage", global.IDBFactory?.prototype, ["databases"]],
    ["storage", global.CookieStore?.prototype, ["get", "getAll", "set", "delete"]],
    ["permissions", global.Permissions?.prototype, ["query"]],
  ];
  for (const [kind, owner, names] of promising) {
    wrapMethods(owner, names, (native, _, args) => {
      const result = native(...args);
      const hold = holds.add(holds.key(kind), gone);
      // Before any reply from the network, in the order in which they were started.
      const rank = -1 / ++started;
      return promised(async (resolve, reject) => {
        try {
          const value = await result;
          realm.deliver(rank, gone, () => resolve(value));
        } catch (error) {
          realm.deliver(rank, gone, () => reject(error));
        }
        holds.release(hold);
      });
    });
  }

  // These are given a promise of a reply, which cannot be delivered while they hold the clock.
  for (const name of ["compile", "instantiate"]) {
    const whole = Reflect.get(global.WebAssembly ?? {}, name);
    wrapMethods(global.WebAssembly, [`${name}Streaming`], async (_, __, [source, ...rest]) =>
      whole(await (await source).arrayBuffer(), ...rest),
    );
  }

  /** @type {[any, string[], string[]][]} */
  const evented = [
    [global.IDBFactory?.prototype, ["open", "deleteDatabase"], ["success", "error", "blocked"]],
    [global.IDBDatabase?.prototype, ["transaction"], ["complete", "abort"]],
    [
      global.FileReader?.prototype,
      ["readAsText", "readAsDataURL", "readAsArrayBuffer", "readAsBinaryString"],
      ["loadend"],
    ],
  ];
  for (const [owner, names, endings] of evented) {
    wrapMethods(owner, names, (native, self, args) => {
      const result = native(...args);
      const hold = holds.add(holds.key("storage"), gone);
      listen(result ?? self, endings, () => holds.release(hold));
      return result;
    });
  }

  // These hold the clock only until they call back, since the callback may wait for it.
  /** @type {[string, any, string][]} */
  const granting = [
    ["a lock", global.LockManager?.prototype, "request"],
    ["a view transition", global.Document?.prototype, "startViewTransition"],
  ];
  for (const [kind, owner, name] of granting) {
    wrapMethods(owner, [name], (native, _, args) => {
      const callback = args.at(-1);
      if (typeof callback !== "function") return native(...args);
      const hold = holds.add(holds.key(kind), gone, GRANT_PATIENCE_MS);
      return native(...args.slice(0, -1), (/** @type {unknown} */ grant) => {
        holds.release(hold);
        return callback(grant);
      });
    });
  }

  wrapMethods(global.HTMLCanvasElement?.prototype, ["toBlob"], (native, _, [callback, ...rest]) => {
    native(
      (/** @type {Blob} */ blob) => {
        realm.deliver(rank, gone, () => callback(blob));
        holds.release(hold);
      },
      ...rest,
    );
    const [hold, rank] = [holds.add(holds.key("encoding an image"), gone), -1 / ++started];
  });
}
