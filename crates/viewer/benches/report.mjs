// Times an HTML report in a headless Firefox. Needs `npm install puppeteer-core`.
//
//   node report.mjs FIREFOX REPORT.html TEST_NAME
//
// Prints how soon the list answers a click, how soon TEST_NAME shows its screenshots, and the time
// between frames while its first 30,000 px scroll by. Choose a test that has screenshots there.
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

const [executablePath, report, test] = process.argv.slice(2);
// The browser's own requests stay on this machine.
const extraPrefsFirefox = { "network.dns.forceResolve": "127.0.0.1" };
const browser = await puppeteer.launch({ browser: "firefox", executablePath, extraPrefsFirefox });
const page = await browser.newPage();
await page.setViewport({ width: 1440, height: 900 });
await page.goto("data:text/html,warm");
await new Promise((done) => setTimeout(done, 3000));

const opened = performance.now();
const loading = page.goto(pathToFileURL(report).href, { timeout: 0 }).then(() => performance.now() - opened);
await page.waitForSelector(".rows a");
const usable = await page.evaluate(async () => {
  document.querySelector(".verdicts button:nth-of-type(2)").click();
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now();
});
const loaded = await loading;

const timings = await page.evaluate(async (test) => {
  const frame = () => new Promise(requestAnimationFrame);
  const asked = performance.now();
  location.hash = new URLSearchParams({ test });
  while (!document.images.length) await frame();
  await Promise.allSettled([...document.images].map((image) => image.decode()));
  const open = performance.now() - asked;

  const scroller = document.querySelector(".scroller");
  const gaps = [];
  scroller.scrollTop = 0;
  for (let last = await frame(); gaps.length < 600;) {
    scroller.scrollTop += 50;
    const now = await frame();
    gaps.push(now - last);
    last = now;
  }
  gaps.sort((a, b) => a - b);
  return { open, frameMedian: gaps[300], frame95: gaps[570], frameWorst: gaps[599] };
}, test);
await browser.close();

const rounded = Object.entries({ usable, loaded, ...timings }).map(([name, ms]) => [name, Math.round(ms)]);
console.log(JSON.stringify(Object.fromEntries(rounded)));
