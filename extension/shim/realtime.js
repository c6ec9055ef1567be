// The shim of a replay whose performance is measured. It seeds randomness, starts the date at the
// recorded moment and replays channels, but time is real and nothing is held back.
//
// The build joins these modules into the body of a function, as it does for `main.js`.

import { installChannels } from "./channels.js";
import { installClocks } from "./clocks.js";
import { connect } from "./conductor.js";
import { installEnvironment } from "./environment.js";
import { realNow, realTimeout } from "./holds.js";
import { isRendered, lasting, listen, promised, selectAll } from "./patch.js";
import { installRandom, streamOf } from "./random.js";
import { Realm } from "./realm.js";

/** A page has settled when it has painted, and for this long has loaded nothing and run no long task. */
const QUIET_MS = 500;
/** How long a page that stays busy or blank is waited for after its load event. */
const RESTLESS_MS = 5000;
/** A look at the page that is late by this much again was kept waiting by a long task. */
const LOOK_MS = 50;

/** Nothing steps this realm: its tasks run on the real clock. */
class RealTimeRealm extends Realm {
  /** @type {{instant: number, gone: () => boolean, run: () => void}[]} */
  #tasks = [];

  /** @type {Realm["at"]} */
  at(instant, gone, run) {
    this.#tasks.splice(this.#tasks.findLastIndex((task) => task.instant <= instant) + 1, 0, {
      instant,
      gone,
      run,
    });
    // Timers for one instant may fire in any order, so each runs whichever task is first.
    realTimeout(() => {
      const first = this.#tasks.shift();
      if (first && !first.gone()) first.run();
    }, instant - realNow());
  }
}

/**
 * @param {Global} global
 * @param {Config} config
 */
export function main(global, config) {
  const { href } = global.location;
  const kind = !global.document ? "worker" : global === global.top ? "page" : "frame";
  const realm = new RealTimeRealm(`${kind} ${lasting(href)}`, config);
  const name = realm.journal.realm;
  installClocks(global, config.frozen_at, realNow);
  installRandom(global, config, global.document ? streamOf(global, realm) : name);
  installEnvironment(global, config.environment);
  installChannels(global, realm, () => false);
  if (kind === "page") announceSettling(global, realm);
}

/**
 * @param {Global} global
 * @param {Realm} realm
 */
async function announceSettling(global, realm) {
  const { document, PerformanceObserver } = global;
  const { wait_for } = realm.config.rules;
  const sleep = (/** @type {number} */ delay) => promised((resolve) => realTimeout(resolve, delay));
  connect(global, realm);
  /** @type {number} */
  let stirred;
  let painted = false;
  new PerformanceObserver((entries) => {
    stirred = realNow();
    painted ||= entries.getEntriesByName("first-contentful-paint").length > 0;
  }).observe({ entryTypes: ["resource", "paint", "largest-contentful-paint"] });
  // Firefox reports no paint once anything has scrolled.
  listen(global, ["scroll"], () => (painted = true));

  await promised((resolve) => {
    listen(global, ["pageshow"], resolve);
    // `document.open` erases that listener, and after `stop()` there is no such event.
    const poll = () => (document.readyState === "complete" ? resolve() : realTimeout(poll, QUIET_MS));
    poll();
  });
  while (wait_for && !selectAll(document, wait_for).some(isRendered)) await sleep(LOOK_MS);
  const limit = (stirred = realNow()) + RESTLESS_MS;
  while (realNow() < limit && !(painted && realNow() > stirred + QUIET_MS)) {
    const due = realNow() + LOOK_MS;
    await sleep(LOOK_MS);
    if (realNow() > due + LOOK_MS) stirred = realNow();
  }
  realm.notify({ settled: { title: "", journals: [], busy: [], still_waiting: false } });
}
