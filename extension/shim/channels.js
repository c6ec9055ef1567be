// WebSocket and EventSource. The shim records their messages itself, and replays them with no connection.

import { realTimeout } from "./holds.js";
import { absolute, listen } from "./patch.js";

/** @typedef {import("./realm.js").Realm} Realm */

/** While recording, a server that has been silent for this long has said what it had to. */
const SILENCE_MS = 750;
/** How long a server that keeps talking is listened to after each thing that the page does. */
const LISTENING_MS = 3000;
const MAX_EVENTS = 5000;

/** The far end of a connection: a real server, or the journal. */
class Line {
  sent = 0;
  protocol = "";
  /** @type {any} */
  real;
  /** @type {Journal["channels"][number]} */
  #log;
  /** What is still to be replayed. @type {ChannelEvent[]} */
  #script = [];
  /** @type {import("./holds.js").Hold | undefined} */
  #hold;
  #heard = 0;
  #realm;
  #gone;
  #emit;

  /**
   * @param {Realm} realm
   * @param {() => boolean} gone
   * @param {string} url
   * @param {() => any} connect
   * @param {(event: ChannelEvent) => void} emit
   */
  constructor(realm, gone, url, connect, emit) {
    this.#realm = realm;
    this.#gone = gone;
    this.#emit = emit;
    const key = realm.holds.key("connection to", url);
    this.#log = { key, protocol: "", events: [] };
    if (realm.config.recording) {
      this.real = connect();
      realm.journal.channels.push(this.#log);
      this.record(["open", "message", "error", "close"]);
    } else {
      const recorded = realm.recorded?.channels.find((channel) => channel.key === key);
      const refusal = ["error", "close"].map((name) => ({
        name,
        at_ms: 0,
        sent: 0,
        data: "",
        binary: false,
        id: "1006",
      }));
      this.protocol = recorded?.protocol ?? "";
      this.#script = [...(recorded?.events ?? refusal)];
    }
    this.expectReplies();
  }

  /** @param {string[]} names */
  record(names) {
    if (this.real) listen(this.real, names, this.#hear);
  }

  /** @param {any} event */
  #hear = (event) => {
    if (++this.#heard > MAX_EVENTS) return;
    this.protocol = this.#log.protocol = this.real.protocol ?? "";
    const binary = typeof event.data === "object";
    const text = binary
      ? [...new Uint8Array(event.data)].map((byte) => String.fromCharCode(byte)).join("")
      : event.data;
    const id = `${event.code ?? event.lastEventId ?? ""}`;
    this.#realm.at(this.#realm.now, this.#gone, () => {
      const heard = {
        name: event.type,
        at_ms: this.#realm.now,
        sent: this.sent,
        data: text ?? event.reason ?? "",
        binary,
        id,
      };
      this.#log.events.push(heard);
      this.#emit(heard);
    });
    this.#releaseAfterSilence();
  };

  /** Called when the page has connected or sent something. */
  expectReplies() {
    if (this.real) {
      if (this.#hold) this.#realm.holds.release(this.#hold);
      this.#hold = this.#realm.holds.add("", this.#gone, LISTENING_MS);
      if (this.#heard > 0) this.#releaseAfterSilence();
    }
    while (this.#script[0]?.sent <= this.sent) {
      const event = /** @type {ChannelEvent} */ (this.#script.shift());
      this.#realm.at(event.at_ms, this.#gone, () => this.#emit(event));
    }
  }

  #releaseAfterSilence() {
    const [hold, heard] = [this.#hold, this.#heard];
    realTimeout(() => hold && heard === this.#heard && this.#realm.holds.release(hold), SILENCE_MS);
  }
}

/**
 * Gives a class its `onmessage` and the like, and its ready states.
 * @param {any} type
 * @param {string[]} events
 * @param {string[]} states
 */
function complete(type, events, states) {
  for (const name of events) {
    const handlers = new WeakMap();
    Object.defineProperty(type.prototype, `on${name}`, {
      configurable: true,
      enumerable: true,
      get() {
        return handlers.get(this) ?? null;
      },
      set(handler) {
        if (!handlers.has(this))
          this.addEventListener(name, (/** @type {Event} */ event) => handlers.get(this)?.call(this, event));
        handlers.set(this, handler);
      },
    });
  }
  states.forEach((state, value) => (type[state] = type.prototype[state] = value));
  return type;
}

/**
 * @param {Global} global
 * @param {Realm} realm
 * @param {() => boolean} gone
 */
export function installChannels(global, realm, gone) {
  const { WebSocket: RealSocket, EventSource: RealSource, Event, MessageEvent, CloseEvent, Blob } = global;

  class WebSocket extends global.EventTarget {
    readyState = 0;
    binaryType = "blob";
    bufferedAmount = 0;
    extensions = "";
    protocol = "";
    #line;

    /**
     * @param {string} url
     * @param {string | string[]} [protocols]
     */
    constructor(url, protocols) {
      super();
      this.url = absolute(global, url).replace(/^http/, "ws");
      const connect = () => Object.assign(new RealSocket(url, protocols), { binaryType: "arraybuffer" });
      this.#line = new Line(realm, gone, this.url, connect, (event) => this.#emit(event));
    }

    /** @param {Pick<ChannelEvent, "name" | "data" | "binary" | "id">} event */
    #emit({ name, data, binary, id }) {
      if (this.readyState === 3 || (this.readyState === 2 && name !== "close")) return;
      this.protocol = this.#line.protocol;
      this.readyState = name === "close" ? 3 : name === "error" ? 2 : 1;
      if (name === "close") {
        this.dispatchEvent(new CloseEvent(name, { code: Number(id), reason: data, wasClean: id !== "1006" }));
      } else if (name === "message") {
        const bytes = binary && global.Uint8Array.from(data, (character) => character.charCodeAt(0));
        const payload = !bytes ? data : this.binaryType === "blob" ? new Blob([bytes]) : bytes.buffer;
        this.dispatchEvent(new MessageEvent(name, { data: payload, origin: new URL(this.url).origin }));
      } else {
        this.dispatchEvent(new Event(name));
      }
    }

    /** @param {any} data */
    send(data) {
      if (this.readyState === 0)
        throw new global.DOMException("The socket is not open yet.", "InvalidStateError");
      this.#line.real?.send(data);
      this.#line.sent++;
      this.#line.expectReplies();
    }

    close(code = 1000, reason = "") {
      if (this.readyState > 1) return;
      this.readyState = 2;
      this.#line.real?.close(code, reason);
      realm.at(realm.now, gone, () =>
        this.#emit({ name: "close", data: reason, binary: false, id: `${code}` }),
      );
    }
  }

  class EventSource extends global.EventTarget {
    readyState = 0;
    #line;

    /**
     * @param {string} url
     * @param {EventSourceInit} [options]
     */
    constructor(url, options) {
      super();
      this.url = absolute(global, url);
      this.withCredentials = !!options?.withCredentials;
      this.#line = new Line(
        realm,
        gone,
        this.url,
        () => new RealSource(url, options),
        ({ name, data, id }) => {
          if (this.readyState === 2) return;
          this.readyState = name === "error" && !data ? 0 : 1;
          const init = { data, lastEventId: id, origin: new URL(this.url).origin };
          this.dispatchEvent(
            name === "open" || this.readyState === 0 ? new Event(name) : new MessageEvent(name, init),
          );
        },
      );
    }

    /** @param {Parameters<EventTarget["addEventListener"]>} args */
    addEventListener(...args) {
      this.#line.record([args[0]]);
      super.addEventListener(...args);
    }

    close() {
      this.readyState = 2;
      this.#line.real?.close();
    }
  }

  global.WebSocket = complete(
    WebSocket,
    ["open", "message", "error", "close"],
    ["CONNECTING", "OPEN", "CLOSING", "CLOSED"],
  );
  if (RealSource)
    global.EventSource = complete(
      EventSource,
      ["open", "message", "error"],
      ["CONNECTING", "OPEN", "CLOSED"],
    );
}
