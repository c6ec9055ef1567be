// Starts the background page, which is written in Rust.

wasm_bindgen({ module_or_path: "/extension/dist/extension.wasm" }).then(() => {
  Object.assign(window, { exported: wasm_bindgen });
  wasm_bindgen.background();
});
