// The page on which a tool that drives the browser starts and stops a recording. It is not
// web-accessible, and it reaches the background page by a call that only the extension's own pages have.

import { readEnvironment } from "../shim/state/environment.js";

const STARTING_TRIES = 600;

/** The background page's module, which may still be starting just after the extension is installed. */
async function background() {
  for (let tries = 0; tries < STARTING_TRIES; tries++) {
    const exported = (await browser.runtime.getBackgroundPage())?.exported;
    if (exported) return exported;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  throw new Error("the extension's background page did not start");
}

Object.assign(window, {
  webtest: {
    /** Records all tabs from now on. */
    async start() {
      await (await background()).start_session(JSON.stringify(readEnvironment()));
    },

    /** @returns {Promise<string>} the `.webtest`, in base64 */
    async stop({ keepSecrets = false } = {}) {
      await wasm_bindgen({ module_or_path: "/extension/dist/page.wasm" });
      return wasm_bindgen.seal(await (await background()).stop_session(), keepSecrets);
    },
  },
});
