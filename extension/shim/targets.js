// Finds the element that a step names, and names the element that a person has used.

import { isRendered, rectsOf, selectAll } from "./patch.js";

/** Leads from an element into its shadow root or frame. */
const INTO = " >>> ";
/** Where a box is tried for a point that nothing covers, as shares of each side. */
const SHARES = [0.5, 0.25, 0.75, 0.05, 0.95];

/** Polyfills replace this with a version that gives objects of their own. */
const elementFromPoint = globalThis.Document?.prototype.elementFromPoint;

/**
 * The first rendered element that a target names.
 * @param {Document} document
 * @param {string} target
 * @returns {any}
 */
export function findTarget(document, target) {
  /** @type {any[]} */
  let found = [];
  /** @type {ParentNode[]} */
  let roots = [document];
  for (const selector of target.split(INTO.trim())) {
    found = roots.flatMap((root) => selectAll(root, selector));
    roots = found.map((element) => element.shadowRoot ?? element.contentDocument).filter(Boolean);
  }
  return found.find(isRendered);
}

/**
 * A target that names this element alone.
 * @param {Element} element
 * @returns {string}
 */
export function targetOf(element) {
  const root = /** @type {any} */ (element.getRootNode());
  const outer = root.host ?? root.defaultView?.frameElement;
  const prefix = outer ? targetOf(outer) + INTO : "";
  let path = "";
  for (let at = /** @type {Element | null} */ (element); at; at = at.parentElement) {
    const tag = CSS.escape(at.localName);
    // Names with a digit are often made up anew on each load.
    const [id, kind] = [at.id, at.classList[0]].map((name) => name && !/\d/.test(name) && CSS.escape(name));
    const names = [id && `#${id}`, kind && `${tag}.${kind}`, tag];
    const unique = names.find((name) => name && selectAll(root, name + path).length === 1);
    if (unique) return prefix + unique + path;
    path = ` > ${tag}:nth-child(${[...(at.parentNode?.children ?? [])].indexOf(at) + 1})${path}`;
  }
  return prefix + (root.host ? ":host" : "") + (root.host ? path : path.slice(3));
}

/**
 * The innermost element at a point of a document.
 * @param {any} root
 * @param {number} x
 * @param {number} y
 * @returns {any}
 */
function elementAt(root, x, y) {
  const hit = root.host ? root.elementFromPoint(x, y) : elementFromPoint.call(root, x, y);
  return (hit?.shadowRoot && hit.shadowRoot !== root && elementAt(hit.shadowRoot, x, y)) || hit;
}

/**
 * Whether the mouse on `hit` reaches `element`.
 * @param {any} hit
 * @param {Element} element
 */
function reaches(hit, element) {
  while (hit && hit !== element && hit.control !== element)
    hit = hit.assignedSlot ?? hit.parentNode ?? hit.host;
  return !!hit;
}

/**
 * Where the mouse hits an element, in the top document's viewport; or else what is in the way.
 * @param {Element} element
 * @returns {{point?: number[], cover?: Element}}
 */
export function aimAt(element) {
  let cover;
  for (const { left, top, right, bottom } of rectsOf(element)) {
    const { innerWidth, innerHeight } = /** @type {Window} */ (element.ownerDocument.defaultView);
    const along = (/** @type {number} */ start, /** @type {number} */ end, /** @type {number} */ limit) =>
      SHARES.map((share) => Math.floor(Math.max(start, 0) * (1 - share) + Math.min(end, limit) * share));
    for (const y of along(top, bottom, innerHeight)) {
      for (const x of along(left, right, innerWidth)) {
        const aim = aimThroughFrames(element, x, y);
        if (aim.point) return aim;
        cover ??= aim.cover;
      }
    }
  }
  return { cover };
}

/**
 * @param {Element} element
 * @param {number} x  in its own document's viewport
 * @param {number} y
 * @returns {{point?: number[], cover?: Element}}
 */
function aimThroughFrames(element, x, y) {
  const document = element.ownerDocument;
  const hit = elementAt(document, x, y);
  if (!reaches(hit, element)) return { cover: hit };
  const frame = document.defaultView?.frameElement;
  if (!frame) return { point: [x, y] };
  const { left, top } = rectsOf(frame)[0];
  const { paddingLeft, paddingTop } = getComputedStyle(frame);
  return aimThroughFrames(
    frame,
    Math.round(x + left + frame.clientLeft + parseFloat(paddingLeft)),
    Math.round(y + top + frame.clientTop + parseFloat(paddingTop)),
  );
}
