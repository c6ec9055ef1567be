// Notes what Web Audio is asked to play, for the `media` check.

import { wrapMethods } from "./patch.js";
import { witness } from "./witness.js";

const RAMPS = [
  "setValueAtTime",
  "linearRampToValueAtTime",
  "exponentialRampToValueAtTime",
  "setTargetAtTime",
];
/** How many samples of a buffer tell its loudness. */
const SAMPLES = 4096;

/** @param {AudioBuffer} buffer */
function describeBuffer(buffer) {
  const samples = new Float32Array(Math.min(SAMPLES, buffer.length));
  buffer.copyFromChannel(samples, 0, (buffer.length - samples.length) >> 1);
  const level = Math.sqrt(samples.reduce((sum, it) => sum + it * it, 0) / samples.length);
  return `${buffer.duration.toFixed(2)} s, ${buffer.numberOfChannels} channels, level ${level.toFixed(2)}`;
}

/** @param {Global} global */
export function installAudio(global) {
  /** The values that each parameter is to take. Its present one follows the real clock. @type {WeakMap<object, string>} */
  const plans = new WeakMap();
  wrapMethods(global.AudioParam?.prototype, RAMPS, (native, parameter, args) => {
    const earlier = plans.get(parameter);
    plans.set(parameter, earlier ? `${earlier} to ${args[0]}`.slice(0, 100) : `${args[0]}`);
    return native(...args);
  });
  const planOf = (/** @type {AudioParam} */ parameter) => plans.get(parameter) ?? parameter.value;

  for (const source of [global.AudioScheduledSourceNode, global.AudioBufferSourceNode]) {
    wrapMethods(source?.prototype, ["start"], (native, node, args) => {
      native(...args);
      if (node.frequency) {
        witness("media", { key: "sound: oscillator", value: `${node.type}, ${planOf(node.frequency)} Hz` });
      } else if (node.buffer) {
        const how = `rate ${planOf(node.playbackRate)}${node.loop ? ", loop" : ""}`;
        witness("media", { key: "sound: buffer", value: `${describeBuffer(node.buffer)}, ${how}` });
      }
    });
  }
}
