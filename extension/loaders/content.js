// The content script of a test's frames. It passes messages between the shim and the background
// page, and runs the probe, which the background page sends along with each request.

import { saveDom } from "./dom.js";

/** Only an extension can open closed roots. */
const { get: shadowRootOf } = /** @type {any} */ (
  Object.getOwnPropertyDescriptor(Element.prototype, "openOrClosedShadowRoot") ??
    Object.getOwnPropertyDescriptor(Element.prototype, "shadowRoot")
);

performance.addEventListener("webtest-shim", (event) => {
  browser.runtime.sendMessage({ notice: /** @type {CustomEvent} */ (event).detail });
});

browser.runtime.onMessage.addListener(
  (/** @type {{tell?: string, wasm: Uint8Array, request: Uint8Array}} */ message) => {
    if (message.tell) {
      performance.dispatchEvent(new CustomEvent("webtest-host", { detail: JSON.stringify(message.tell) }));
      return Promise.resolve();
    }
    const dom = saveDom(/** @type {Global} */ (window), {
      shadowRoot: Function.prototype.call.bind(shadowRootOf),
      frameId: (frame) => [browser.runtime.getFrameId(frame)].find((id) => id >= 0),
    });
    try {
      const start = performance.now();
      const reading = loadProbe(dom, message.wasm).probe(message.request);
      return Promise.resolve({ reading, ms: performance.now() - start });
    } catch (error) {
      return Promise.reject(new Error(`${error}`));
    }
  },
);
