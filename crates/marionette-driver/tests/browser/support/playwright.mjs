// Has Playwright load a page in Chromium, once for each further argument, and prints what it said each time.
//
//   node playwright.mjs URL record:FILE|replay:FILE|proxy:ADDRESS...

import { chromium } from "playwright-core";

const [url, ...jobs] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath: "/usr/bin/chromium",
  args: ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"],
});
try {
  for (const job of jobs) {
    const [mode, target] = job.split(/:(.*)/);
    const context = await browser.newContext({
      recordHar: mode === "record" ? { path: target } : undefined,
      proxy: mode === "proxy" ? { server: target, bypass: "<-loopback>" } : undefined,
      ignoreHTTPSErrors: true,
    });
    if (mode === "replay") await context.routeFromHAR(target);
    const page = await context.newPage();
    await page.goto(url);
    await page.getByText("The end").waitFor();
    console.log((await page.locator("p").allTextContents()).join(" "));
    await context.close();
  }
} catch (error) {
  // The rest is the browser's log.
  console.log(`${error}`.split("\n")[0]);
  process.exitCode = 1;
} finally {
  await browser.close();
}
