// The top document's realm moves time for all, from the load through each step.

import { realNow, realTimeout } from "./holds.js";
import { dispatch, fromJson, isRendered, listen, promised, selectAll, toJson } from "./patch.js";
import { handOver, sinceDeed } from "./person.js";
import { FRAME_MS } from "./realm.js";
import { finishStep, prepareStep } from "./steps.js";

/** @typedef {import("./realm.js").Realm} Realm */

/** How often `wait_for` is tried, and for how long, in virtual milliseconds. */
const WAIT_FOR_STEP = 500;
const WAIT_FOR_LIMIT = 60_000;
/** Before a step this long, the recorder gives an unseen request real time to show itself. */
const LONG_STEP = 50;

/**
 * Connects a window's realm to whoever runs the test. They talk in events on `performance`, which
 * a content script and a WebDriver script can both reach, and which `document.open` leaves alone.
 * @param {Global} global
 * @param {Realm} realm
 * @returns {(name: "idle" | "cue") => Promise<any>} waits for the host's next message of that kind
 */
export function connect(global, realm) {
  const { CustomEvent, performance } = global;
  realm.notify = (notice) =>
    dispatch(performance, new CustomEvent("webtest-shim", { detail: toJson(notice) }));
  /** @type {Map<string, (message: any) => void>} */
  const waiting = new Map();
  listen(performance, ["webtest-host"], (event) => {
    const message = fromJson(event.detail);
    waiting.get(message === "idle" ? "idle" : "cue")?.(message);
  });
  return (name) => promised((resolve) => waiting.set(name, resolve));
}

/**
 * @param {Global} global
 * @param {Realm} realm
 * @param {ReturnType<typeof connect>} hostSays
 */
export async function conduct(global, realm, hostSays) {
  const { recording, rules } = realm.config;
  let checked = -1;

  /** The page can start loads that the shim cannot see. Only the recorder knows of them. */
  async function networkRests(/** @type {number} */ step) {
    checked = realm.activity;
    const idle = hostSays("idle");
    realm.notify({ idle: { patient: step > LONG_STEP } });
    await idle;
    realm.activity++;
    await realm.drain();
    const rested = realm.activity === checked + 1;
    if (rested) checked = realm.activity;
    return rested;
  }

  async function runUntil(/** @type {number} */ end) {
    for (;;) {
      await realm.drain();
      const step = () => (realm.now < end ? Math.min(realm.next, end) - realm.now : Infinity);
      for (let tries = 0; recording && checked !== realm.activity && tries < 10; tries++) {
        if (await networkRests(step())) break;
      }
      if (realm.now >= end) return;
      realm.advanceTo(realm.now + Math.max(step(), 1));
    }
  }

  function isWaiting() {
    try {
      return !!rules.wait_for && !selectAll(global.document, rules.wait_for).some(isRendered);
    } catch {
      return true;
    }
  }

  await realm.holds.ended();
  const loaded = realNow();
  await runUntil(rules.snapshot_at_ms);
  if (isWaiting()) {
    while (isWaiting() && realm.now < WAIT_FOR_LIMIT) await runUntil(realm.now + WAIT_FOR_STEP);
    await runUntil(realm.now + WAIT_FOR_STEP);
  }
  const facts = { still_waiting: isWaiting(), real_ms: [loaded, realNow() - loaded] };
  const pass = (/** @type {number} */ ms) => runUntil(realm.now + ms);

  /**
   * Says that the page has settled, and gives the next cue.
   * @param {object} [prepared]
   */
  async function rest(prepared) {
    const settled = { ...(await realm.outcome()), ...facts, prepared, title: global.document.title };
    const cue = hostSays("cue");
    realm.notify({ settled });
    return cue;
  }

  /** Follows the real clock until the next cue, and gives that. */
  async function runOn() {
    let cue;
    (async () => (cue = await hostSays("cue")))();
    realm.resumed = true;
    handOver(realm);
    while (!cue) {
      await promised((resolve) => realTimeout(resolve, FRAME_MS));
      await pass(FRAME_MS);
    }
    return cue;
  }

  /** @type {Action | undefined} */
  let action;
  for (let cue = await rest(); ;) {
    if (cue === "resume") {
      cue = await runOn();
    } else if (cue.prepare) {
      action = cue.prepare;
      cue = await rest({ ...(await prepareStep(global, cue.prepare, pass)), after_ms: sinceDeed(realm) });
    } else if (action) {
      await finishStep(global, realm, action);
      await pass(cue.advance);
      cue = await rest();
    } else {
      cue = await hostSays("cue");
    }
  }
}
