// Seeded randomness. Each frame and worker has streams of its own, so none depends on another's timing.

import { wrapMethods } from "./patch.js";

/**
 * A Weyl sequence through MurmurHash3's finaliser.
 * @param {string} name  chooses the stream
 * @returns {() => number} 32 bits a call
 */
function stream(name) {
  let state = 0;
  for (let at = 0; at < name.length; at++) state = Math.imul(state ^ name.charCodeAt(at), 0x01000193);
  return () => {
    let bits = (state = (state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return (bits ^ (bits >>> 16)) >>> 0;
  };
}

/**
 * @param {Global} global
 * @param {Config} config
 * @param {string} name  the same on every load
 */
export function installRandom(global, { rules, recording }, name) {
  const math = stream(`${rules.seed} math ${name}`);
  global.Math.random = (() => (math() * 2 ** 21 + (math() >>> 11)) / 2 ** 53).bind(null);

  // A stored seed would give away the keys that a live site makes.
  if (recording) return;
  const crypto = stream(`${rules.seed} crypto ${name}`);
  wrapMethods(global.Crypto.prototype, ["getRandomValues"], (native, _, [array]) => {
    native(array);
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    for (let at = 0; at < bytes.length; at++) bytes[at] = crypto();
    return array;
  });
  wrapMethods(global.Crypto.prototype, ["randomUUID"], () =>
    "xxxxxxxx-xxxx-4xxx-vxxx-xxxxxxxxxxxx".replace(/[xv]/g, (digit) =>
      (digit === "x" ? crypto() & 15 : 8 + (crypto() & 3)).toString(16),
    ),
  );
}

/**
 * A frame's position among frames. Unlike the order in which frames start, it is the same on every load.
 * @param {Window} frame
 * @returns {string}
 */
function placeOf(frame) {
  const { parent } = frame;
  let index = 0;
  while (index < parent.length && parent[index] !== frame) index++;
  return parent === frame ? "" : `${placeOf(parent)}/${index}`;
}

/**
 * The name of a window's streams.
 * @param {Window} window
 * @param {import("./realm.js").Realm} realm
 */
export function streamOf(window, realm) {
  return `${realm.journal.realm} ${placeOf(window)} ${realm.now}`;
}
