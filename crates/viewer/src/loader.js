// Starts the viewer while the browser is still reading the screenshots further down the report.
{
  const element = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
  try {
    const binary = atob(element("wasm").textContent ?? "");
    const module = new Uint8Array(binary.length);
    for (let at = 0; at < module.length; at++) module[at] = binary.charCodeAt(at);
    /** @type {(options: object) => unknown} */ (wasm_bindgen.initSync)({ module });
    wasm_bindgen.show_report();
  } catch (error) {
    element("report").textContent = `This report cannot be shown: ${error}`;
  }
}
