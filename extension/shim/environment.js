// The parts of the recorded environment that no browser setting restores.

import { wrapAccessors } from "./patch.js";

/**
 * @param {Global} global
 * @param {Config["environment"]} environment
 */
export function installEnvironment(global, { viewport, screen, platform, webdriver }) {
  /** @type {[any, string[], unknown][]} */
  const values = [
    [global.Screen?.prototype, ["width", "availWidth"], screen.width],
    [global.Screen?.prototype, ["height", "availHeight"], screen.height],
    [global, ["outerWidth"], viewport.width],
    [global, ["outerHeight"], viewport.height],
    [global, ["screenX", "screenY", "screenLeft", "screenTop"], 0],
    [Object.getPrototypeOf(global.navigator), ["webdriver"], webdriver],
    [Object.getPrototypeOf(global.navigator), platform ? ["platform"] : [], platform],
  ];
  for (const [owner, names, value] of values) wrapAccessors(owner, "get", names, () => value);

  // A dialog would wait for a person. It is dismissed, as a careful one would.
  if (global.document)
    Object.assign(global, { alert() {}, confirm: () => false, prompt: () => null, print() {} });
}
