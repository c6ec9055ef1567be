// Replaces built-ins in a way that feature tests cannot tell from the real thing: a proxy keeps a
// function's name, length and `[native code]`.

const { apply, construct } = Reflect;
const { defineProperty, getOwnPropertyDescriptor } = Object;

/** Pages replace `JSON` too. */
export const { parse: fromJson, stringify: toJson } = JSON;

const NativePromise = Promise;

/**
 * `new Promise`, whatever the page has put in its place.
 * @param {(resolve: (value?: any) => void, reject: (reason: any) => void) => void} executor
 * @returns {Promise<any>}
 */
export function promised(executor) {
  return new NativePromise(executor);
}

/** @typedef {(native: (...args: any[]) => any, self: any, args: any[]) => any} Wrapper */

/**
 * @param {Function} target
 * @param {Wrapper} wrapper
 */
function proxied(target, wrapper) {
  return new Proxy(target, {
    apply: (_, self, args) => wrapper((...given) => apply(target, self, given), self, args),
  });
}

/**
 * Wraps methods, where the engine has them.
 * @param {any} owner
 * @param {string[]} names
 * @param {Wrapper} wrapper
 */
export function wrapMethods(owner, names, wrapper) {
  for (const name of names) {
    if (typeof owner?.[name] === "function") owner[name] = proxied(owner[name], wrapper);
  }
}

/**
 * Wraps getters or setters, where the engine has them.
 * @param {any} owner
 * @param {"get" | "set"} half
 * @param {string[]} names
 * @param {Wrapper} wrapper
 */
export function wrapAccessors(owner, half, names, wrapper) {
  for (const name of names) {
    const native = owner && getOwnPropertyDescriptor(owner, name)?.[half];
    if (native) defineProperty(owner, name, { [half]: proxied(native, wrapper) });
  }
}

/**
 * Wraps `new`, where the engine has the class.
 * @param {any} owner
 * @param {string} name
 * @param {(native: (...args: any[]) => any, args: any[]) => any} wrapper
 */
export function wrapConstructor(owner, name, wrapper) {
  const target = owner[name];
  if (!target) return;
  target.prototype.constructor = owner[name] = new Proxy(target, {
    construct: (_, args, subclass) => wrapper((...given) => construct(target, given, subclass), args),
  });
}

const { addEventListener: addListener } = EventTarget.prototype;

/**
 * Listens in the capture phase, and so before the page, without counting as one of its listeners.
 * @param {EventTarget} target
 * @param {string[]} types
 * @param {(event: any) => void} listener
 */
export function listen(target, types, listener) {
  for (const type of types) apply(addListener, target, [type, listener, true]);
}

const { dispatchEvent } = EventTarget.prototype;

/**
 * @param {EventTarget} target
 * @param {Event} event
 */
export function dispatch(target, event) {
  apply(dispatchEvent, target, [event]);
}

/** By node type. Polyfills replace these with versions that give objects of their own. */
const selectors = new Map(
  [
    [1, "Element"],
    [9, "Document"],
    [11, "DocumentFragment"],
  ].map(([type, name]) => [type, Reflect.get(globalThis, name)?.prototype.querySelectorAll]),
);

/**
 * @param {ParentNode} root
 * @param {string} selector
 * @returns {any[]}
 */
export function selectAll(root, selector) {
  return [...apply(selectors.get(root.nodeType), root, [selector])];
}

const clientRects = globalThis.Element?.prototype.getClientRects;

/**
 * @param {Element} element
 * @returns {DOMRectList}
 */
export function rectsOf(element) {
  return apply(clientRects, element, []);
}

/**
 * Brings the layout up to date, and tells whether the element has a box.
 * @param {Element} element
 */
export function isRendered(element) {
  return rectsOf(element).length > 0;
}

/** Whether the engine lets a script find a page's animations, and so move them in virtual time. */
export const SEEKS_ANIMATIONS = !!globalThis.Document?.prototype.getAnimations;

const NativeUrl = URL;

/**
 * The absolute form of an address as a page gives it, with no fragment.
 * @param {Global} global
 * @param {any} address
 */
export function absolute(global, address) {
  try {
    return new NativeUrl(address, global.document?.baseURI ?? global.location.href).href.split("#")[0];
  } catch {
    return "";
  }
}

/**
 * The part of a URL that is the same on every load.
 * @param {string} url
 */
export function lasting(url) {
  return /^(http|ws)/.test(url) ? url.split(/[?#]/)[0].replace(/^\w+:/, "") : "";
}
