// Starts the viewer while the browser is still reading the screenshots further down the report.
try {
  const binary = atob(document.getElementById("wasm").textContent);
  const module = new Uint8Array(binary.length);
  for (let at = 0; at < module.length; at++) module[at] = binary.charCodeAt(at);
  wasm_bindgen.initSync({ module });
  wasm_bindgen.show_report();
} catch (error) {
  document.getElementById("report").textContent = `This report cannot be shown: ${error}`;
}
