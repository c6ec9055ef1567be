// The event loop in virtual time. A realm is a document with its same-origin frames, or a worker.
//
// Time stands still until nothing is in flight. Then one thing happens: a reply is delivered or a
// timer runs. When neither is left, the top document's realm moves every realm to the next timer.

import { Holds } from "./holds.js";
import { promised } from "./patch.js";

/** The length of an animation frame. */
export const FRAME_MS = 16;
/** What `performance.now()` reads at the start, since pages take 0 for "not yet". */
const START_MS = 100;
/** A script that reads the clock more often than this in one instant is waiting for it to move. */
const FREE_READINGS = 1000;
const MS_PER_FURTHER_READING = 0.01;
/** How many times in one instant the page may keep itself busy with messages before time goes on. */
const MAX_MESSAGE_TURNS = 2000;
/** How many timers and replies may run in one instant before the rest are put off. */
const MAX_TASKS = 10_000;

const reportUncaught = reportError.bind(globalThis);

/**
 * Whatever a page has done to make `run` throw, the loop goes on.
 * @param {() => void} run
 */
function guarded(run) {
  try {
    run();
  } catch (error) {
    reportUncaught(error);
  }
}

/**
 * @typedef {object} Task
 * @property {number} order  a timer's instant, or a reply's rank
 * @property {() => void} run
 * @property {() => boolean} gone  whether it was cancelled, or its frame has gone away
 */

/** A realm that is stepped from this one. @typedef {import("./children.js").Child} Child */

/**
 * Inserts a task behind all that do not come later.
 * @param {Task[]} queue  in reverse, so that the next task is popped
 * @param {Task} task
 */
function enqueue(queue, task) {
  let [low, high] = [0, queue.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (queue[middle].order > task.order) low = middle + 1;
    else high = middle;
  }
  queue.splice(low, 0, task);
}

/** @param {Task[]} queue */
function peek(queue) {
  while (queue.length > 0 && queue[queue.length - 1].gone()) queue.pop();
  return queue.length > 0 ? queue[queue.length - 1] : undefined;
}

export class Realm {
  /** Virtual milliseconds since the top document started. */
  now = 0;
  /** Goes up whenever the page may have done something. */
  activity = 0;
  /** How many timers and replies have been queued. */
  queued = 0;
  /** Whether time has become real again, for a person to use the page. */
  resumed = false;
  /** Called before each task, to find what the last one started. @type {Set<() => void>} */
  lookouts = new Set();
  /** Called with the length of each step in time. @type {Set<(elapsed: number) => void>} */
  steppers = new Set();
  /** Called when an instant seems over. @type {Set<() => void>} */
  closers = new Set();
  /** @type {Set<Child>} */
  children = new Set();
  /** Passes a message on to the recorder or the driver. @type {(notice: object) => void} */
  notify = () => {};

  /** @type {Task[]} */
  #timers = [];
  /** @type {Task[]} */
  #replies = [];
  #ranks;
  #readings = 0;
  #drift = START_MS;
  #turns = 0;
  #tasks = 0;
  /** The activity up to which the browser has had its turn. */
  #seen = -1;
  /** @type {(() => void)[]} */
  #paused = [];
  #channel = new MessageChannel();
  #post = this.#channel.port2.postMessage.bind(this.#channel.port2);

  /**
   * @param {string} name  the same on every load
   * @param {Config} config
   */
  constructor(name, config) {
    this.config = config;
    /** @type {Journal} */
    this.journal = { realm: name, arrivals: [], loads: [], unfinished: [], imports: [], channels: [] };
    this.recorded = config.journals.find((journal) => journal.realm === name);
    this.holds = new Holds(this.journal, this.recorded, config.recording);
    this.#ranks = new Map(this.recorded?.arrivals.map((key, rank) => [key, rank]));
  }

  /** What the page's `performance.now()` reads. */
  read() {
    if (++this.#readings > FREE_READINGS) this.#drift += MS_PER_FURTHER_READING;
    return this.now + this.#drift;
  }

  /**
   * Runs a task at a virtual instant.
   * @param {number} instant
   * @param {() => boolean} gone
   * @param {() => void} run
   */
  at(instant, gone, run) {
    this.queued++;
    const soonest = this.#tasks > MAX_TASKS ? this.nextMultiple(FRAME_MS) : this.now;
    enqueue(this.#timers, { order: Math.max(instant, soonest), gone, run });
  }

  /** @param {number} period */
  nextMultiple(period) {
    return (Math.floor(this.now / period) + 1) * period;
  }

  /**
   * Hands the page a result once nothing else is in flight.
   * @param {number} rank  lower ones go first
   * @param {() => boolean} gone
   * @param {() => void} run
   */
  deliver(rank, gone, run) {
    this.queued++;
    if (this.#tasks > MAX_TASKS) this.at(this.now, gone, run);
    else enqueue(this.#replies, { order: rank, gone, run });
  }

  /**
   * The rank of a reply from the network that has just arrived: its place in the recording.
   * @param {string} key
   */
  rankOf(key) {
    const arrival = this.journal.arrivals.push(key) - 1;
    return this.#ranks.get(key) ?? this.#ranks.size + arrival;
  }

  /** The instant of the next timer here or in any child. */
  get next() {
    let next = peek(this.#timers)?.order ?? Infinity;
    for (const child of this.children) next = Math.min(next, child.next);
    return next;
  }

  /** @param {number} instant */
  advanceTo(instant) {
    const elapsed = instant - this.now;
    if (elapsed <= 0) return;
    this.now = instant;
    this.#readings = this.#turns = this.#tasks = 0;
    for (const child of this.children) child.behind = true;
    for (const step of this.steppers) guarded(() => step(elapsed));
  }

  /**
   * Moves a realm that started late to the present, with the timers that it has set.
   * @param {number} instant
   */
  joinAt(instant) {
    for (const timer of this.#timers) timer.order += instant;
    this.now = instant;
  }

  /** Lets the browser run the tasks that it has queued, the page's own messages among them. */
  pause() {
    return promised((resolve) => {
      this.#paused.push(resolve);
      this.#channel.port1.onmessage = () => this.#paused.shift()?.();
      this.#post(0);
    });
  }

  /** Does everything that is due at this instant, here and in the children. */
  async drain() {
    for (;;) {
      await this.#quiet();
      const behind = [...this.children].find((child) => child.behind);
      if (behind) {
        await behind.step();
        continue;
      }
      const task = peek(this.#replies) ? this.#replies.pop() : this.#dueTimer();
      if (task) {
        this.#tasks++;
        this.activity++;
        guarded(task.run);
        continue;
      }
      const before = this.activity;
      for (const close of this.closers) guarded(close);
      for (const child of this.children) await child.step();
      if (this.holds.open.size === 0 && (this.activity === before || this.#isRestless())) return;
    }
  }

  #dueTimer() {
    return (peek(this.#timers)?.order ?? Infinity) <= this.now ? this.#timers.pop() : undefined;
  }

  /** Runs one timer that is due, if there is one, without waiting for anything. */
  runDueTimer() {
    const timer = this.#dueTimer();
    if (timer) guarded(timer.run);
  }

  /** Waits until nothing is in flight and the page has stopped reacting. */
  async #quiet() {
    while (this.holds.open.size > 0 || this.activity !== this.#seen) {
      const waited = this.holds.open.size > 0;
      await this.holds.ended();
      if (waited) this.activity++;
      this.#seen = this.activity;
      await this.pause();
      for (const look of this.lookouts) guarded(look);
      if (this.activity !== this.#seen && this.holds.open.size === 0 && this.#isRestless()) break;
    }
  }

  #isRestless() {
    const reason = "messages that never stop";
    if (++this.#turns < MAX_MESSAGE_TURNS && !this.holds.busy.includes(reason)) return false;
    if (!this.holds.busy.includes(reason)) this.holds.busy.push(reason);
    return true;
  }

  /**
   * The journals and complaints of this realm and all below it.
   * @returns {Promise<Outcome>}
   */
  async outcome() {
    const outcome = { journals: this.config.recording ? [this.journal] : [], busy: [...this.holds.busy] };
    for (const child of this.children) {
      const { journals = [], busy = [] } = (await child.ask({ outcome: true })) ?? {};
      outcome.journals.push(...journals);
      outcome.busy.push(...busy);
    }
    return outcome;
  }
}
