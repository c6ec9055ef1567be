// CSS animations and transitions, Web Animations and SMIL in virtual time. Each animation is stopped
// by a playback rate of 0, which the page does not see, and moved on by hand.

import { SEEKS_ANIMATIONS, isRendered, listen, selectAll, wrapAccessors, wrapMethods } from "./patch.js";

/** Iterations shorter than this do not each get a frame of their own for their events. */
const SHORTEST_ITERATION_MS = 100;

/**
 * @param {import("./window.js").Page} page
 * @param {import("./rendering.js").Rendering} rendering
 */
export function installAnimations(page, rendering) {
  const { global, realm, changes, listeners, gone } = page;
  let framedAt = -1;
  function frameNow() {
    if (framedAt !== realm.now) rendering.checkpoint();
    framedAt = realm.now;
  }

  if (!SEEKS_ANIMATIONS) return awaitAnimationEvents(page, frameNow);

  const { prototype } = global.Animation;
  const { get: rateOf, set: setRate } = /** @type {any} */ (
    Object.getOwnPropertyDescriptor(prototype, "playbackRate")
  );
  const { set: setTime } = /** @type {any} */ (Object.getOwnPropertyDescriptor(prototype, "currentTime"));
  /** The animations in hand, with the rate that the page thinks they have. @type {Map<any, number>} */
  const rates = new Map();
  const met = new WeakSet();

  /** @param {any} animation */
  function take(animation) {
    if (rates.has(animation) || !(animation.timeline instanceof global.DocumentTimeline)) return;
    if (animation.playState !== "running" && animation.playState !== "paused") return;
    rates.set(animation, rateOf.call(animation));
    setRate.call(animation, 0);
    // One that a style change started has been running in real time since.
    if (!met.has(animation) && animation.playState === "running") setTime.call(animation, 0);
    met.add(animation);
    planEvents(animation);
  }

  /** @param {any} animation */
  function letGo(animation) {
    if (!rates.has(animation)) return;
    const { currentTime } = animation;
    setRate.call(animation, rates.get(animation));
    rates.delete(animation);
    // Only a seek to a time at which it runs makes it forget when it really started.
    if (currentTime !== null) for (const time of [0.01, currentTime]) setTime.call(animation, time);
  }

  /**
   * An animation's events fire in a real frame, so each moment that the page listens for gets one.
   * @param {any} animation
   */
  function planEvents(animation) {
    const rate = rates.get(animation);
    if (!rate || !animation.effect) return;
    const { delay, duration, endTime } = animation.effect.getComputedTiming();
    const family = animation.transitionProperty ? "transition" : animation.animationName ? "animation" : "";
    const listened = (/** @type {string} */ event) =>
      family && listeners.has(family + event, animation.effect.target);
    const time = animation.currentTime;
    /** @type {(moment: number, frame: any) => void} */
    const plan = (moment, frame) =>
      realm.at(realm.now + Math.ceil(Math.max(0, (moment - time) / rate)), gone, () => frame && frameNow());

    if (time === 0 && listened("start")) plan(delay, true);
    const end = rate > 0 ? endTime : 0;
    if (end < Infinity) plan(end, listened("end") || listeners.has("finish", animation) || !family);
    if (rate > 0 && duration >= SHORTEST_ITERATION_MS && listened("iteration")) {
      const last = Math.min(endTime, time + realm.config.rules.snapshot_at_ms * rate);
      for (let moment = delay + duration; moment < last; moment += duration) plan(moment, true);
    }
  }

  function takeAll() {
    for (const root of changes.roots) root.getAnimations().forEach(take);
  }
  changes.onChange.add(takeAll);
  changes.onRoot.add((root) =>
    listen(root, ["animationstart", "transitionrun"], ({ target }) =>
      target.getAnimations({ subtree: true }).forEach(take),
    ),
  );

  realm.steppers.add((elapsed) => {
    if (gone()) return;
    for (const [animation, rate] of rates) {
      const { playState } = animation;
      if (playState === "idle") letGo(animation);
      if (playState !== "running") continue;
      const time = animation.currentTime + elapsed * rate;
      const end = rate > 0 ? (animation.effect?.getComputedTiming().endTime ?? 0) : 0;
      const over = rate > 0 ? time >= end : rate < 0 && time <= end;
      setTime.call(animation, over ? end : time);
      if (!over) continue;
      letGo(animation);
      animation.finish();
      realm.activity++;
      changes.dirty = true;
    }
    if (realm.now >= realm.config.rules.snapshot_at_ms) seekSvg();
  });

  function seekSvg() {
    for (const root of changes.roots) {
      for (const element of selectAll(root, "animate, animateTransform, animateMotion, set")) {
        let svg = element.ownerSVGElement;
        while (svg?.ownerSVGElement) svg = svg.ownerSVGElement;
        svg?.pauseAnimations();
        svg?.setCurrentTime(realm.now / 1000);
      }
    }
  }

  /** @type {import("./patch.js").Wrapper} */
  const withTrueRate = (native, animation, args) => {
    letGo(animation);
    met.add(animation);
    try {
      return native(...args);
    } finally {
      take(animation);
    }
  };
  wrapMethods(prototype, ["play", "finish"], withTrueRate);
  wrapAccessors(prototype, "set", ["playbackRate", "currentTime"], withTrueRate);
  wrapAccessors(prototype, "get", ["playbackRate"], (native, animation) => rates.get(animation) ?? native());
  // The real methods change the rate only at the next real frame.
  wrapMethods(
    prototype,
    ["updatePlaybackRate"],
    (_, animation, [rate]) => void (animation.playbackRate = rate),
  );
  wrapMethods(prototype, ["reverse"], (_, animation) => {
    animation.playbackRate *= -1;
    animation.play();
  });
  wrapMethods(global.Element.prototype, ["animate"], (native, _, args) => {
    const animation = native(...args);
    take(animation);
    return animation;
  });
}

/**
 * Where animations cannot be moved, the bridge makes each end as it starts. Its events come in the next real frame.
 * @param {import("./window.js").Page} page
 * @param {() => void} frameNow
 */
function awaitAnimationEvents({ global, changes, listeners }, frameNow) {
  let handled = false;
  wrapAccessors(global.HTMLElement.prototype, "set", ["onanimationend"], (native, _, args) => {
    handled = true;
    native(...args);
  });
  changes.onChange.add(() => {
    const { documentElement } = global.document;
    if (!documentElement || !(handled || listeners.has("animationstart") || listeners.has("animationend")))
      return;
    isRendered(documentElement);
    frameNow();
  });
}
