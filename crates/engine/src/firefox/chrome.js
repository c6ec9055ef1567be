// What the driver does in Firefox's own window, through Marionette's chrome context.

/** @type {(contract: string, type: string) => any} */
const service = (contract, type) => Cc[`@mozilla.org/${contract};1`].getService(Ci[type]);

/**
 * @param {number[]} authority  the replay proxy's certificate
 * @param {string} crashMark  is printed when a page's process dies
 */
export function prepare(authority, crashMark) {
  service("security/x509certdb", "nsIX509CertDB").addCertFromBase64(
    btoa(String.fromCharCode(...authority)),
    "C,,",
  );
  // Only now, since the extension's own socket must not go through a proxy.
  Services.prefs.setBoolPref("network.proxy.allow_hijacking_localhost", true);
  Services.obs.addObserver(() => dump(`${crashMark}\n`), "oop-frameloader-crashed");
}

/** The parts of Firefox's interface that load code into every page's process, to read from the page. */
const ONLOOKERS = [
  "AboutReader",
  "AutoScroll",
  "CanonicalURL",
  "CaptchaDetection",
  "ContentMeta",
  "CookieBanner",
  "FormHandler",
  "FormHistory",
  "Interactions",
  "LinkHandler",
  "LoginManager",
  "PageData",
  "PageStyle",
  "SearchSERPTelemetry",
  "Thumbnails",
  "Translations",
];

/** With nobody watching, nothing need be drawn or offered. Screenshots are drawn apart from the window. */
export function shedInterface() {
  for (const actor of ONLOOKERS) ChromeUtils.unregisterWindowActor(actor);
  // Nobody will type a password either, so the page gets its 401.
  const dismiss = (/** @type {any} */ prompt) =>
    prompt.setTimeout(() => prompt.document.querySelector("dialog").cancelDialog());
  Services.obs.addObserver(dismiss, "common-dialog-loaded");
  const sheet = document.head.appendChild(document.createElement("style"));
  sheet.textContent =
    "#navigator-toolbox { visibility: collapse !important } .browserStack { opacity: 0 !important }";
}

/**
 * Sizes every tab that is in a container, exactly and even beyond the screen.
 * @param {{width: number, height: number}} viewport
 */
export function setViewport(viewport) {
  const sheet =
    document.getElementById("webtest") ?? document.head.appendChild(document.createElement("style"));
  const sizes = Object.entries(viewport).flatMap(([side, pixels]) =>
    ["", "min-", "max-"].map((bound) => `${bound}${side}: ${pixels}px !important;`),
  );
  const tab = 'browser[usercontextid]:not([usercontextid="0"])';
  // A person can reach all of a page that is larger than the window, or than what DevTools leave of it.
  const scrolling = Services.env.get("MOZ_HEADLESS")
    ? ""
    : `.browserStack:has(> ${tab}) { overflow: auto; contain: size; }`;
  Object.assign(sheet, {
    id: "webtest",
    textContent: `.browserStack > ${tab} { ${sizes.join(" ")} } ${scrolling}`,
  });
}

/**
 * Replaces the user stylesheet of web pages.
 * @param {string | null} previous
 * @param {string | null} css
 */
export function setUserSheet(previous, css) {
  const sheets = service("content/style-sheet-service", "nsIStyleSheetService");
  const uri = (/** @type {string} */ text) =>
    Services.io.newURI(
      `data:text/css;charset=utf-8,${encodeURIComponent(`@-moz-document regexp("(?!chrome:|moz-extension:).*") {\n${text}\n}`)}`,
    );
  if (previous !== null) sheets.unregisterSheet(uri(previous), sheets.USER_SHEET);
  if (css !== null) sheets.loadAndRegisterSheet(uri(css), sheets.USER_SHEET);
}

/**
 * @param {[string, string][]} samples  a `font-family`, and text that a page set in it
 * @returns {string[][]} the system fonts that draw each
 */
export function resolveFonts(samples) {
  return samples.map(([fontFamily, text]) => {
    const sample = document.body.appendChild(document.createElement("div"));
    Object.assign(sample.style, { position: "fixed", fontFamily });
    sample.textContent = text;
    const range = document.createRange();
    range.selectNodeContents(sample);
    const names = InspectorUtils.getUsedFontFaces(range).map((/** @type {any} */ face) => face.CSSFamilyName);
    sample.remove();
    return [...new Set(names)];
  });
}

/** What each of the browser's processes has used, and whether it holds a frame of the tab in front. */
export async function processes() {
  const frames = gBrowser.selectedBrowser.browsingContext.getAllBrowsingContextsInSubtree();
  const pids = frames.map((/** @type {any} */ frame) => frame.currentWindowGlobal?.osPid);
  const parent = await ChromeUtils.requestProcInfo();
  return [parent, ...parent.children].map(({ pid, cpuTime, memory }) => {
    return { pid, cpu_ms: cpuTime / 1e6, memory, has_page: pids.includes(pid) };
  });
}

/** @returns {string[]} */
export function installedFonts() {
  return service("gfx/fontenumerator", "nsIFontEnumerator").EnumerateAllFonts();
}
