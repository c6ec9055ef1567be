// Notes what the page logs, throws and is refused, for the `console` check.

import { absolute, listen, wrapMethods } from "./patch.js";
import { witness } from "./witness.js";

const { toString: classOf } = Object.prototype;

/**
 * A value as text, without running the page's own conversions.
 * @param {any} value
 * @param {boolean} worded  whether to keep a message that the engine may have worded
 */
function render(value, worded) {
  if (Object(value) !== value) return String(value);
  try {
    const kind = classOf.call(value);
    if (kind !== "[object Error]" && kind !== "[object DOMException]") return kind;
    return worded || value.name === "Error" ? `${value.name}: ${value.message}` : `${value.name}`;
  } catch {
    return "[object]";
  }
}

/**
 * @param {string} kind
 * @param {any[]} values
 */
function report(kind, values) {
  const [gist, remark] = [false, true].map((worded) => values.map((it) => render(it, worded)).join(" "));
  witness("console", { key: `${kind}: ${gist}`, remark: remark || "(nothing)" });
}

/** @param {any} event */
function reportEvent(event) {
  if (!event.isTrusted) return;
  const { type, target } = event;
  if (type === "unhandledrejection") report("rejection", [event.reason]);
  else if (type === "securitypolicyviolation")
    report("csp", [event.effectiveDirective, "refused", event.blockedURI]);
  else if (target.localName) report("load", [`<${target.localName}>`, target.src || target.href]);
  else report("uncaught", [event.error ?? event.message, ...(event.filename ? ["in", event.filename] : [])]);
}

/**
 * This must come before the rest of the shim wraps `fetch` and `XMLHttpRequest`.
 * @param {import("./window.js").Page} page
 */
export function installConsole({ global, changes }) {
  for (const level of ["debug", "log", "info", "warn", "error"]) {
    wrapMethods(global.console, [level], (native, _, args) => {
      report(level, args);
      return native(...args);
    });
  }
  wrapMethods(global.console, ["assert"], (native, _, args) => {
    if (!args[0]) report("error", ["Assertion failed", ...args.slice(1)]);
    return native(...args);
  });
  changes.onRoot.add(() =>
    listen(global, ["error", "unhandledrejection", "securitypolicyviolation"], reportEvent),
  );

  // A page is never told whether CORS or the network failed a request.
  wrapMethods(global, ["fetch"], async (native, _, args) => {
    try {
      return await native(...args);
    } catch (error) {
      if (/** @type {any} */ (error)?.name === "TypeError")
        report("request", [absolute(global, args[0]?.url ?? args[0])]);
      throw error;
    }
  });
  /** @type {WeakMap<object, string>} */
  const addresses = new WeakMap();
  const failed = (/** @type {any} */ event) =>
    event.isTrusted && report("request", [addresses.get(event.target)]);
  wrapMethods(global.XMLHttpRequest.prototype, ["open"], (native, xhr, args) => {
    native(...args);
    addresses.set(xhr, absolute(global, args[1]));
    listen(xhr, ["error"], failed);
  });
}
