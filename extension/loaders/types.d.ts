/** The WebExtension APIs. */
declare const browser: any;

/** The glue that `wasm-bindgen` writes for a module. */
declare const wasm_bindgen: ((options: { module_or_path: string }) => Promise<void>) &
  Record<string, (...args: any[]) => any>;

/** The probe's glue, which the build wraps in this function. */
declare function loadProbe(dom: object, wasm: Uint8Array): { probe(request: Uint8Array): Uint8Array };
