// How a realm steps the realms that it cannot reach directly: cross-origin frames and workers.
//
// These messages travel with the page's own, so they keep their order, and are hidden from it.

import { listen, promised } from "./patch.js";

/** @typedef {import("./realm.js").Realm} Realm */

/** The one property of the shim's messages. */
const ENVELOPE = "__webtest";

/**
 * Takes the shim's messages out of a port's events, and counts the page's as activity.
 * @param {Realm} realm
 * @param {EventTarget} port
 * @param {(message: any, event: MessageEvent) => void} receive
 */
export function intercept(realm, port, receive) {
  listen(port, ["message"], (event) => {
    const message = event.data?.[ENVELOPE];
    if (!message) return void realm.activity++;
    event.stopImmediatePropagation();
    receive(message, event);
  });
}

/** @param {object} message */
export function envelope(message) {
  return { [ENVELOPE]: message };
}

/** The parent's end. */
export class Child {
  /** The instant of its next timer. */
  next = Infinity;
  /** Whether it has a message or a step in time to catch up on. */
  behind = true;
  /** @type {Map<number, (reply?: any) => void>} */
  #waiting = new Map();
  #asked = 0;
  #realm;
  #post;
  #gone;

  /**
   * @param {Realm} realm
   * @param {(message: object) => void} post
   * @param {() => boolean} gone
   */
  constructor(realm, post, gone) {
    this.#realm = realm;
    this.#post = post;
    this.#gone = gone;
    realm.children.add(this);
  }

  /**
   * @param {object} question
   * @returns {Promise<any>} the reply, or nothing if the child has gone or is stuck
   */
  async ask(question) {
    const { holds } = this.#realm;
    const id = ++this.#asked;
    // Longer than the child's own patience, so that it gets to say what it waited for.
    const hold = holds.add("", this.#gone, 45_000);
    /** @type {any} */
    let reply;
    this.#waiting.set(id, (given) => {
      reply = given;
      holds.release(hold);
    });
    if (!this.#gone()) this.#post(envelope({ id, ...question }));
    else holds.release(hold);
    await holds.ended();
    this.#waiting.delete(id);
    if (!reply) this.leave();
    return reply;
  }

  /** Brings the child to the present and lets it do what is due. */
  async step() {
    this.behind = false;
    const reply = await this.ask({ now: this.#realm.now, resumed: this.#realm.resumed });
    this.next = reply?.next ?? Infinity;
    if (reply?.active) this.#realm.activity++;
  }

  /** @param {any} message */
  receive(message) {
    if (message.notice) this.#realm.notify(message.notice);
    else if (message.leaving) this.leave();
    else this.#waiting.get(message.id)?.(message);
  }

  leave() {
    this.#realm.children.delete(this);
    for (const answer of this.#waiting.values()) answer();
  }
}

/**
 * The child's end.
 * @param {Realm} realm
 * @param {(message: object) => void} reply
 * @returns {(question: any) => void} what to call with each of the parent's messages
 */
export function follow(realm, reply) {
  let reported = -1;
  let turn = promised((resolve) => resolve());
  /** @param {any} question */
  const answer = async ({ id, now, resumed, outcome }) => {
    if (outcome) return reply({ id, ...(await realm.outcome()) });
    if (reported < 0) realm.joinAt(now);
    realm.resumed = resumed;
    realm.advanceTo(now);
    await realm.drain();
    reply({ id, next: realm.next, active: realm.activity !== reported });
    reported = realm.activity;
  };
  return (question) => {
    turn = (async (previous) => {
      await previous;
      await answer(question);
    })(turn);
  };
}
