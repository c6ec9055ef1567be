// The page's half of a step. The driver sends the input, between `prepareStep` and `finishStep`.

import { watchPerson } from "./person.js";
import { absolute, dispatch, listen } from "./patch.js";
import { FRAME_MS } from "./realm.js";
import { aimAt, findTarget, targetOf } from "./targets.js";

/** How often a step looks for its element, and for how long, in virtual milliseconds. */
const LOOK_EVERY_MS = 250;
const LOOK_FOR_MS = 10_000;
/** How long the browser may take to navigate or to resize, in real milliseconds. */
const BROWSER_PATIENCE_MS = 5000;

/** For each window, makes the shim look at what input has done to it. @type {Set<() => void>} */
const stirrers = new Set();

/**
 * @param {import("./window.js").Page} page
 * @param {import("./rendering.js").Rendering} rendering
 */
export function installSteps(page, rendering) {
  stirrers.add(() => {
    if (page.gone()) return;
    page.changes.dirty = true;
    rendering.checkpoint();
  });
  if (page.realm.config.recording) watchPerson(page);
}

function stir() {
  for (const stirWindow of stirrers) stirWindow();
}

/**
 * Waits for the step's element, and readies it for input.
 * @param {Global} global
 * @param {Action} action
 * @param {(ms: number) => Promise<void>} pass  lets virtual time pass
 * @returns {Promise<{point?: number[], password?: boolean, problem?: string}>}
 */
export async function prepareStep(global, action, pass) {
  if (action.do === "open" && !absolute(global, action.url).startsWith("http"))
    return { problem: "this is not an http or https address" };
  if (!action.target) return {};
  try {
    for (let waited = 0; ; waited += LOOK_EVERY_MS) {
      const element = findTarget(global.document, action.target);
      const prepared = element ? await ready(element, action, pass) : { problem: "no such element is shown" };
      if (!prepared.problem || waited >= LOOK_FOR_MS) return prepared;
      await pass(LOOK_EVERY_MS);
    }
  } catch (error) {
    // Such as a selector that is none.
    return { problem: `${error}` };
  }
}

/**
 * @param {any} element
 * @param {Action} action
 * @param {(ms: number) => Promise<void>} pass
 * @returns {ReturnType<typeof prepareStep>}
 */
async function ready(element, action, pass) {
  switch (action.do) {
    case "click":
    case "double-click":
    case "hover": {
      if (!aimAt(element).point) {
        element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
        stir();
        await pass(FRAME_MS);
      }
      const { point, cover } = aimAt(element);
      if (point) return { point };
      return {
        problem: cover ? `the element is covered by ${targetOf(cover)}` : "the element is out of reach",
      };
    }
    case "type":
      element.focus();
      if (element.getRootNode().activeElement !== element) return { problem: "the element takes no focus" };
      if (element.select) element.select();
      else element.ownerDocument.getSelection().selectAllChildren(element);
      return { password: element.type === "password" };
    case "select":
      return optionOf(element, action) ? {} : { problem: "the element has no such option" };
    default:
      return {};
  }
}

/**
 * @param {HTMLSelectElement} list
 * @param {Action} action
 */
function optionOf(list, { option }) {
  const options = [...(list.options ?? [])];
  return options.find(({ value }) => value === option) ?? options.find(({ label }) => label === option);
}

/**
 * Does what takes no input, and holds the clock until the browser has caught up.
 * @param {Global} global
 * @param {import("./realm.js").Realm} realm
 * @param {Action} action
 */
export async function finishStep(global, realm, action) {
  const element = action.target && findTarget(global.document, action.target);
  const holdUntil = (/** @type {() => boolean} */ done) => realm.holds.add("", done, BROWSER_PATIENCE_MS);
  const navigate = (/** @type {() => void} */ go) => {
    let stayed = false;
    listen(global, ["popstate"], () => (stayed = true));
    holdUntil(() => stayed);
    go();
  };
  switch (action.do) {
    case "select":
      if (!element) break;
      Object.assign(optionOf(element, action) ?? {}, { selected: true });
      for (const type of ["input", "change"]) dispatch(element, new Event(type, { bubbles: true }));
      break;
    case "scroll":
      (element?.contentWindow ?? element ?? global).scrollTo({
        left: action.x,
        top: action.y,
        behavior: "instant",
      });
      break;
    case "open":
      navigate(() => global.location.assign(action.url));
      break;
    case "back":
    case "forward":
      navigate(() => global.history.go(action.do === "back" ? -1 : 1));
      break;
    case "reload":
      navigate(() => global.location.reload());
      break;
    case "viewport": {
      const { width, height } = action.size;
      holdUntil(() => Math.abs(global.innerWidth - width) <= 1 && Math.abs(global.innerHeight - height) <= 1);
      await realm.holds.ended();
    }
  }
  stir();
}
