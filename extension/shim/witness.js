// Keeps what only the page's own world can see, until the probe asks for it.

import { dispatch, listen, toJson } from "./patch.js";

/** How much is kept for one check. */
const MOST_FACTS = 1000;
const MOST_LETTERS = 500;

/**
 * The key, value and remark of each fact, for a realm with all of its frames.
 * @type {Record<string, Map<string, string[]>>}
 */
const witnessed = { console: new Map(), media: new Map() };

/**
 * Notes a fact, once however often it recurs.
 * @param {"console" | "media"} check
 * @param {{key: string, value?: string, remark?: string}} fact
 */
export function witness(check, { key, value = "", remark = "" }) {
  const texts = [key, value, remark].map((text) => text.slice(0, MOST_LETTERS));
  if (witnessed[check].size < MOST_FACTS) witnessed[check].set(texts.join("\n"), texts);
}

/** @param {Global} global */
export function answerProbe(global) {
  if (global !== globalThis) return;
  const { CustomEvent, performance } = global;
  listen(performance, ["webtest-ask"], ({ detail }) => {
    // Text by text, since old libraries give arrays a `toJSON`.
    let texts = "";
    witnessed[detail]?.forEach((fact) => fact.forEach((text) => (texts += `,${toJson(text)}`)));
    dispatch(performance, new CustomEvent("webtest-facts", { detail: `[${texts.slice(1)}]` }));
  });
}
