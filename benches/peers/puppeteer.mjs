// The fastest peer found: Puppeteer screenshots of the live loopback site, compared by odiff.
//
//   node puppeteer.mjs record|run|load --browser FIREFOX --base-url URL --list LIST.tsv --out DIR --workers N
//
// Prints one JSON line. `load` is the floor: a fresh context and the load event for each page, nothing checked.
import fs from "node:fs";
import { parseArgs } from "node:util";
import { compare } from "odiff-bin";
import puppeteer from "puppeteer-core";

const text = { type: "string" };
const {
  values: o,
  positionals: [mode],
} = parseArgs({
  allowPositionals: true,
  options: { browser: text, "base-url": text, list: text, out: text, workers: { ...text, default: "1" } },
});
const base = new URL(o["base-url"]);
const queue = fs
  .readFileSync(o.list, "utf8")
  .trim()
  .split("\n")
  .slice(1)
  .map((line) => line.split("\t"))
  .filter((row) => row[4]);
const pages = queue.length,
  failures = [];
const extraPrefsFirefox = {
  // Everything else ends at the corpus server, which forwards nothing.
  "network.proxy.type": 1,
  "network.proxy.failover_direct": false,
  "network.proxy.allow_bypass": false,
  "network.proxy.http": base.hostname,
  "network.proxy.http_port": +base.port,
  "network.proxy.ssl": base.hostname,
  "network.proxy.ssl_port": +base.port,
  "network.dns.forceResolve": "127.0.0.1",
  "network.trr.mode": 5,
  "media.peerconnection.enabled": false,
};

async function check(page, name) {
  await page.waitForNetworkIdle({ idleTime: 500, timeout: 5000 }).catch(() => {});
  const height = await page.evaluate(() =>
    document.fonts.ready.then(() => document.documentElement.scrollHeight),
  );
  const path = `${o.out}/${name}.${mode}.png`;
  // Firefox cannot capture the tallest pages whole: the rest of them goes unchecked.
  await page.screenshot(
    height > 32_767 ? { path, clip: { x: 0, y: 0, width: 1280, height: 16_000 } } : { path, fullPage: true },
  );
  if (mode === "record") return;
  const { match } = await compare(`${o.out}/${name}.record.png`, path, `${o.out}/${name}.diff.png`, {
    threshold: 0.2,
    antialiasing: true,
  });
  if (!match) failures.push(name);
}

async function worker() {
  const browser = await puppeteer.launch({
    browser: "firefox",
    executablePath: o.browser,
    extraPrefsFirefox,
    defaultViewport: { width: 1280, height: 720 },
  });
  for (let row; (row = queue.shift());) {
    const [name, , pkg, , file] = row,
      context = await browser.createBrowserContext();
    try {
      const page = await context.newPage();
      await page.goto(new URL(`${pkg}/${file}`, base).href, { waitUntil: "load" });
      if (mode !== "load") await check(page, name);
    } catch (error) {
      failures.push(`${name}: ${error.message}`);
    }
    await context.close();
  }
  await browser.close();
}

fs.mkdirSync(o.out, { recursive: true });
const started = performance.now();
await Promise.all(Array.from({ length: +o.workers }, worker));
console.log(
  JSON.stringify({
    pages,
    seconds: Math.round(performance.now() - started) / 1000,
    failed: failures.length,
    failures,
  }),
);
