// Copies one origin's storage out of a page, and puts it back before a page loads.
// `docs/format.md` says how values that JSON cannot hold are written.

/**
 * @param {IDBRequest} request
 * @returns {Promise<any>}
 */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/**
 * @param {any} value
 * @returns {Promise<unknown>}
 */
async function encode(value) {
  const type = Object.prototype.toString.call(value).slice(8, -1);
  const tagged = (/** @type {unknown} */ inner) => ({ $type: type, value: inner });
  const text = (/** @type {Uint8Array} */ bytes) =>
    Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
  const all = (/** @type {Iterable<unknown>} */ items) => Promise.all([...items].map(encode));
  if (ArrayBuffer.isView(value))
    return tagged(text(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)));
  switch (type) {
    case "Null":
    case "Boolean":
    case "String":
      return value;
    case "Number":
      return Number.isFinite(value) ? value : tagged(`${value}`);
    case "BigInt":
      return tagged(`${value}`);
    case "Date":
      return tagged(value.getTime());
    case "Array":
      return all(value);
    case "Map":
    case "Set":
      return tagged(await all(value));
    case "ArrayBuffer":
      return tagged(text(new Uint8Array(value)));
    case "Blob":
    case "File":
      return tagged([text(new Uint8Array(await value.arrayBuffer())), value.type, value.name ?? ""]);
    case "Object": {
      const entries = /** @type {[string, unknown][]} */ (await all(Object.entries(value)));
      return "$type" in value ? tagged(entries) : Object.fromEntries(entries);
    }
    default:
      return { $type: "Undefined", value: null };
  }
}

/**
 * @param {any} stored
 * @returns {any}
 */
function decode(stored) {
  if (stored === null || typeof stored !== "object") return stored;
  if (Array.isArray(stored)) return stored.map(decode);
  const { $type: type, value } = stored;
  const bytes = (/** @type {string} */ text) => Uint8Array.from(text, (character) => character.charCodeAt(0));
  /** @type {Record<string, () => unknown>} */
  const makers = {
    Undefined: () => undefined,
    Number: () => Number(value),
    BigInt: () => BigInt(value),
    Date: () => new Date(value),
    Map: () => new Map(decode(value)),
    Set: () => new Set(decode(value)),
    Object: () => Object.fromEntries(decode(value)),
    ArrayBuffer: () => bytes(value).buffer,
    Blob: () => new Blob([bytes(value[0])], { type: value[1] }),
    File: () => new File([bytes(value[0])], value[2], { type: value[1] }),
  };
  if (!type) return Object.fromEntries(Object.entries(stored).map(([key, inner]) => [key, decode(inner)]));
  if (Object.hasOwn(makers, type)) return makers[type]();
  return /^(\w+\d+\w*Array|DataView)$/.test(type)
    ? new (Reflect.get(globalThis, type))(bytes(value).buffer)
    : undefined;
}

/**
 * @param {IDBDatabase} database
 * @param {string} name
 * @returns {Promise<StoredObjectStore>}
 */
async function readStore(database, name) {
  const store = database.transaction(name).objectStore(name);
  const indexes = [...store.indexNames].map((index) => {
    const { keyPath, unique, multiEntry } = store.index(index);
    return { name: index, key_path: keyPath, unique, multi_entry: multiEntry };
  });
  const [keys, values] = await Promise.all([resultOf(store.getAllKeys()), resultOf(store.getAll())]);
  const records = await encode(Array.from(keys, (key, at) => [key, values[at]]));
  return {
    name,
    key_path: store.keyPath,
    auto_increment: store.autoIncrement,
    indexes,
    records: /** @type {any} */ (records),
  };
}

/** @returns {Promise<OriginStorage>} */
export async function readStorage() {
  const databases = [];
  for (const { name = "" } of await indexedDB.databases()) {
    const database = await resultOf(indexedDB.open(name));
    const stores = await Promise.all(
      [...database.objectStoreNames].map((store) => readStore(database, store)),
    );
    databases.push({ name, version: database.version, stores });
    database.close();
  }
  /** @type {(area: Storage) => [string, string][]} */
  const entries = (area) =>
    Array.from({ length: area.length }, (_, at) => area.key(at) ?? "").map((key) => [
      key,
      area.getItem(key) ?? "",
    ]);
  return {
    origin: location.origin,
    local: entries(localStorage),
    session: entries(sessionStorage),
    databases,
  };
}

/**
 * Runs in each of the origin's documents, and leaves alone what an earlier one has restored.
 * The page's own `open` of a database waits for the one here.
 * @param {OriginStorage} storage
 */
export function restoreStorage({ origin, local, session, databases }) {
  if (location.origin !== origin) return;
  for (const [area, entries] of /** @type {const} */ ([
    [localStorage, local],
    [sessionStorage, session],
  ])) {
    if (area.length === 0) for (const [key, value] of entries) area.setItem(key, value);
  }
  for (const { name, version, stores } of databases) {
    const request = indexedDB.open(name, version);
    request.onsuccess = () => request.result.close();
    request.onupgradeneeded = () => {
      for (const { name, key_path, auto_increment, indexes, records } of stores) {
        const store = request.result.createObjectStore(name, {
          keyPath: key_path,
          autoIncrement: auto_increment,
        });
        for (const { name, key_path, unique, multi_entry } of indexes) {
          store.createIndex(name, key_path, { unique, multiEntry: multi_entry });
        }
        for (const [key, value] of records)
          store.put(decode(value), key_path === null ? decode(key) : undefined);
      }
    };
  }
}
