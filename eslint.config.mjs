import js from "@eslint/js";
import globals from "globals";

const names = (...list) => Object.fromEntries(list.map((name) => [name, "readonly"]));

export default [
  { ignores: ["**/target", "extension/dist", ".browsers"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-var": "error" } },
  {
    files: ["extension/**", "crates/**", "examples/**"],
    languageOptions: {
      globals: { ...globals.browser, ...names("browser", "loadProbe", "wasm_bindgen", "webtestShim") },
    },
  },
  {
    files: ["crates/engine/src/firefox/chrome.js"],
    languageOptions: {
      globals: names("Cc", "ChromeUtils", "Ci", "InspectorUtils", "Services", "dump", "gBrowser"),
    },
  },
  {
    files: ["**/*.mjs", "**/benches/**"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
