// Starts the extension's page, which is written in Rust.

wasm_bindgen({ module_or_path: "/extension/dist/page.wasm" }).then(() => wasm_bindgen.show_page());
