// Loads pages with no shim, waits three real seconds, and reads their boxes with webtest's probe.
//
//   node plain.mjs FIREFOX FOLDER URL...
//
// FOLDER holds the probe and its request, and gets N.boxes and N-plain.png for the Nth URL.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import puppeteer from "puppeteer-core";

const [executablePath, folder, ...urls] = process.argv.slice(2);
const { hostname, port } = new URL(urls[0]);
const extraPrefsFirefox = {
  // Other hosts end at the corpus server, which forwards nothing.
  "network.proxy.type": 1,
  "network.proxy.http": hostname,
  "network.proxy.http_port": +port,
  "network.proxy.ssl": hostname,
  "network.proxy.ssl_port": +port,
  "network.proxy.failover_direct": false,
  "network.dns.forceResolve": "127.0.0.1",
  "ui.primaryPointerCapabilities": 6,
  "ui.allPointerCapabilities": 6,
  "ui.useOverlayScrollbars": 0,
};
const read = (name, encoding) => fs.readFileSync(`${folder}/${name}`, encoding);

// The content script is set up before the page runs, as in the extension.
const preload = `(() => {
  const bytes = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const message = { wasm: bytes("${read("probe.wasm", "base64")}"), request: bytes("${read("request", "base64")}") };
  const addListener = (run) => (window.probe = async () => (await run(message)).reading.join());
  const browser = { runtime: { getFrameId: () => -1, onMessage: { addListener } } };
  ${read("content.js", "utf8")}
  const saved = saveDom(window, { shadowRoot: (element) => shadowRootOf.call(element), frameId() {} });
  saveDom = () => saved;
})()`;

const defaultViewport = { width: 1280, height: 720 };
const browser = await puppeteer.launch({
  browser: "firefox",
  executablePath,
  extraPrefsFirefox,
  defaultViewport,
});
for (const [index, url] of urls.entries()) {
  const context = await browser.createBrowserContext();
  const page = await context.newPage();
  await page.evaluateOnNewDocument(preload);
  await page.goto(url);
  await sleep(3000);
  const boxes = await page.evaluate("probe()");
  fs.writeFileSync(`${folder}/${index}.boxes`, Uint8Array.from(boxes.split(",")));
  await page.screenshot({ path: `${folder}/${index}-plain.png` });
  await context.close();
}
await browser.close();
