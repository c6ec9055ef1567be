// The same job done with Playwright: record a HAR and a screenshot per page, then replay and compare.
//
//   node playwright.mjs record|run --browser PATH --base-url URL --list LIST.tsv --out DIR --workers N [--plain]
//
// Prints one JSON line; DIR/results/ holds Playwright's diff images and DIR/report.json its report.
// toHaveScreenshot keeps its default tolerances. The clock is pinned as Playwright's guide advises and
// Math.random is seeded; --plain leaves both alone. A PATH naming Firefox is driven over BiDi
// (hence Playwright 1.64.1: 1.66.1 sends a command that Firefox 157 does not know).
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { expect, test } from "@playwright/test";

const EPOCH = Date.UTC(2026, 0, 15, 12);
// Firefox refuses taller screenshots than 65,535 px and Chromium times out on them: the rest goes unchecked.
const CLIP = { x: 0, y: 0, width: 30_000, height: 30_000 };
const options = () => JSON.parse(process.env.BASELINE_OPTIONS);

function browser(executablePath, { hostname, port }) {
  if (!/firefox/i.test(path.basename(executablePath))) {
    const args = ["--disable-quic", `--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE ${hostname}`];
    return { browserName: "chromium", launchOptions: { executablePath, args } };
  }
  const firefoxUserPrefs = {
    // Firefox's own traffic ends at the corpus server, which is no proxy.
    "network.dns.forceResolve": "127.0.0.1",
    "network.proxy.type": 1,
    "network.proxy.http": hostname,
    "network.proxy.http_port": +port,
    "network.proxy.ssl": hostname,
    "network.proxy.ssl_port": +port,
  };
  return {
    browserName: "firefox",
    channel: "moz-firefox",
    launchOptions: { executablePath, firefoxUserPrefs },
  };
}

export function config() {
  const o = options();
  return {
    testDir: o.out,
    testMatch: "pages.spec.mjs",
    outputDir: `${o.out}/results`,
    snapshotPathTemplate: `${o.out}/archive/{arg}{ext}`,
    updateSnapshots: o.record ? "all" : "none",
    fullyParallel: true,
    workers: +o.workers,
    timeout: 60_000,
    expect: { timeout: 15_000 }, // long documents need more than the default 5 s
    reporter: [["json", { outputFile: `${o.out}/report.json` }]],
    use: { timezoneId: "UTC", locale: "en-US", ...browser(o.browser, new URL(o["base-url"])) },
  };
}

export function defineTests() {
  const o = options();
  const base = o["base-url"].replace(/\/?$/, "/");
  const rows = fs
    .readFileSync(o.list, "utf8")
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => line.split("\t"));
  for (const [name, , pkg, , file] of rows.filter((row) => row[4])) {
    test(name, async ({ context, page }) => {
      // a fresh context for each test
      await context.route(
        (url) => !url.href.startsWith(base),
        (route) => route.abort(),
      );
      await context.routeFromHAR(`${o.out}/archive/${name}.har.zip`, { url: `${base}**`, update: o.record });
      if (!o.plain) {
        await page.clock.install({ time: EPOCH });
        await page.addInitScript(() => {
          let seed = 1;
          Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
        });
      }
      await page.goto(`${base}${pkg}/${file}`, { waitUntil: "networkidle" });
      if (!o.plain) await page.clock.pauseAt(EPOCH + 120_000);
      await expect(page).toHaveScreenshot(`${name}.png`, { fullPage: true, clip: CLIP });
    });
  }
}

function main() {
  const required = ["browser", "base-url", "list", "out"];
  const {
    values: o,
    positionals: [mode],
  } = parseArgs({
    allowPositionals: true,
    options: {
      ...Object.fromEntries(required.map((name) => [name, { type: "string" }])),
      workers: { type: "string", default: "1" },
      plain: { type: "boolean" },
    },
  });
  if (!["record", "run"].includes(mode) || required.some((name) => !o[name])) {
    console.error(
      "usage: playwright.mjs record|run --browser PATH --base-url URL --list LIST.tsv --out DIR [--workers N] [--plain]",
    );
    process.exit(2);
  }
  Object.assign(o, { record: mode === "record", out: path.resolve(o.out), list: path.resolve(o.list) });

  // toHaveScreenshot only works inside the test runner, which wants a config file and a spec file.
  const self = JSON.stringify(import.meta.url);
  fs.mkdirSync(`${o.out}/archive`, { recursive: true });
  fs.rmSync(`${o.out}/report.json`, { force: true });
  fs.writeFileSync(`${o.out}/config.mjs`, `import { config } from ${self};\nexport default config();\n`);
  fs.writeFileSync(`${o.out}/pages.spec.mjs`, `import { defineTests } from ${self};\ndefineTests();\n`);
  const started = performance.now();
  spawnSync(
    process.execPath,
    [fileURLToPath(import.meta.resolve("@playwright/test/cli")), "test", "-c", `${o.out}/config.mjs`],
    { env: { ...process.env, BASELINE_OPTIONS: JSON.stringify(o) }, stdio: ["ignore", 2, 2] },
  );
  const seconds = Math.round(performance.now() - started) / 1000;

  const report = JSON.parse(fs.readFileSync(`${o.out}/report.json`, "utf8"));
  if (report.errors.length) throw new Error(report.errors[0].message);
  const specs = report.suites.flatMap((suite) => suite.specs);
  const failures = specs.filter((spec) => !spec.ok).map((spec) => spec.title);
  console.log(JSON.stringify({ pages: specs.length, seconds, failed: failures.length, failures }));
}

if (!process.env.BASELINE_OPTIONS) main();
