// What keeps the clock still: every operation whose end the page is waiting for.

import { lasting, promised } from "./patch.js";

/** How long one operation may hold the clock while recording, in real milliseconds. */
const PATIENCE = 10_000;
/** A replay knows what will never end, so it gives up only on what is broken, however slow the machine. */
const REPLAY_PATIENCE = 40_000;
/** How long a recording may take in all before nothing holds its clock any more. */
const TOTAL_PATIENCE = 35_000;
/** How often a wait looks for holds that have become pointless. */
const REVIEW_INTERVAL = 50;

/** The real clock. */
export const realNow = performance.now.bind(performance);
export const realTimeout = setTimeout.bind(globalThis);
const clearRealTimeout = clearTimeout.bind(globalThis);

/**
 * @typedef {object} Hold
 * @property {string} key  names the operation across loads; empty for the shim's own waits
 * @property {() => boolean} gone  whether its frame or worker has gone away
 * @property {number} deadline
 * @property {number | null} received  how much of a streamed reply has come
 * @property {() => void} [onGiveUp]
 */

export class Holds {
  /** @type {Set<Hold>} */
  open = new Set();
  /** The keys of operations that were given up on, for people to read. @type {string[]} */
  busy = [];
  /** @type {Map<string, number>} */
  #counts = new Map();
  #wake = () => {};
  #recording;
  #lastDeadline = realNow() + TOTAL_PATIENCE;
  #journal;
  #unfinished;

  /**
   * @param {Journal} journal  is written to
   * @param {Journal | undefined} recorded
   * @param {boolean} recording
   */
  constructor(journal, recorded, recording) {
    this.#recording = recording;
    this.#journal = journal;
    this.#unfinished = new Map(recorded?.unfinished.map(({ key, received }) => [key, received]));
  }

  /**
   * Names the next operation of a kind.
   * @param {string} kind
   * @param {string} url
   */
  key(kind, url = "") {
    const name = `${kind} ${lasting(url)}`.trim();
    const count = (this.#counts.get(name) ?? 0) + 1;
    this.#counts.set(name, count);
    return `${name} #${count}`;
  }

  /**
   * Stops the clock until the hold is released. What never began to arrive while recording holds nothing.
   * @param {string} key
   * @param {() => boolean} gone
   * @param {number} [patience]  for an operation with a key, it counts only while recording
   * @returns {Hold}
   */
  add(key, gone, patience) {
    const deadline =
      key && this.#recording
        ? Math.min(realNow() + (patience ?? PATIENCE), this.#lastDeadline)
        : realNow() + ((key ? undefined : patience) ?? REPLAY_PATIENCE);
    const hold = { key, gone, deadline, received: null };
    if (this.#unfinished.get(key) !== null) this.open.add(hold);
    return hold;
  }

  /**
   * @param {Hold} hold
   * @returns {boolean} false if it had been released or given up on
   */
  release(hold) {
    const held = this.open.delete(hold);
    if (this.open.size === 0) this.#wake();
    return held;
  }

  /**
   * Notes how far a reply has come. A stream is waited for only as far as it was recorded.
   * @param {Hold} hold
   * @param {number} received
   */
  progress(hold, received) {
    hold.received = received;
    if (received >= (this.#unfinished.get(hold.key) ?? Infinity) && this.release(hold)) hold.onGiveUp?.();
  }

  /** @param {Hold} hold */
  giveUp(hold) {
    if (!this.release(hold)) return;
    if (hold.key) {
      this.#journal.unfinished.push({ key: hold.key, received: hold.received });
      this.busy.push(hold.key);
    }
    hold.onGiveUp?.();
  }

  /** Resolves once nothing holds the clock. */
  async ended() {
    while (this.open.size > 0) {
      await promised((resolve) => {
        const review = realTimeout(resolve, REVIEW_INTERVAL);
        this.#wake = () => resolve(clearRealTimeout(review));
      });
      for (const hold of this.open) {
        if (hold.gone()) this.release(hold);
        else if (realNow() > hold.deadline) this.giveUp(hold);
      }
    }
  }
}
