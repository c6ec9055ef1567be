// The imports of the probe (`crates/probe/src/dom.rs`): the browser's own DOM functions, saved so that
// a page that replaces them changes nothing. In a page's own world this must run before its scripts.

import { factImports } from "./facts.js";

/**
 * @param {Global} global
 * @param {object} host  what only the probe's host can do
 * @param {(element: Element) => ShadowRoot | null | undefined} host.shadowRoot  closed ones too
 * @param {(frame: Element) => number | undefined} host.frameId
 */
export function saveDom(global, host) {
  const { call } = Function.prototype;
  /** @type {(owner: any, name: string) => (...args: any[]) => any} */
  const saved = (owner, name) => {
    const descriptor = Object.getOwnPropertyDescriptor(owner.prototype ?? owner, name);
    return call.bind(descriptor?.get ?? descriptor?.value ?? (() => undefined));
  };
  const { Node, Element, Document, Range, DOMRectList, DOMRectReadOnly, HTMLImageElement } = global;
  const [get, set, clear] = ["get", "set", "clear"].map((name) => saved(Map, name));
  const [replace, repeat] = [saved(RegExp, /** @type {any} */ (Symbol.replace)), saved(String, "repeat")];
  const [nodeType, localName, getAttribute] = [
    saved(Node, "nodeType"),
    saved(Element, "localName"),
    saved(Element, "getAttribute"),
  ];
  const attributeNames = saved(Element, "getAttributeNames");
  const [data, selectContents, rangeRects] = [
    saved(global.CharacterData, "data"),
    saved(Range, "selectNodeContents"),
    saved(Range, "getClientRects"),
  ];
  const propertyValue = saved(global.CSSStyleDeclaration, "getPropertyValue");
  const [complete, naturalWidth] = [
    saved(HTMLImageElement, "complete"),
    saved(HTMLImageElement, "naturalWidth"),
  ];
  const [inDocument, inFragment] = [
    saved(Document, "querySelectorAll"),
    saved(global.DocumentFragment, "querySelectorAll"),
  ];
  const [firstInDocument, firstInFragment] = [
    saved(Document, "querySelector"),
    saved(global.DocumentFragment, "querySelector"),
  ];
  const computedStyle = global.getComputedStyle.bind(global);
  const range = global.document.createRange();

  const [indexes, notes] = [new Map(), new Map()];
  /** @type {string[]} */
  let strings = [];
  /** @param {string | null | undefined} text */
  function intern(text) {
    if (!text) return 0;
    let index = get(indexes, text);
    if (index === undefined) {
      set(indexes, text, (index = strings.length));
      strings[index] = text;
    }
    return index;
  }

  return {
    ...factImports(global),
    begin() {
      clear(indexes);
      clear(notes);
      strings = [""];
      return global.document;
    },
    intern,
    string: (/** @type {number} */ index) => strings[index],
    string_count: () => strings.length,
    remember: (/** @type {Node} */ node, /** @type {number} */ value) => void set(notes, node, value),
    recall: (/** @type {Node} */ node) => get(notes, node) ?? 0,

    node_type: nodeType,
    first_child: saved(Node, "firstChild"),
    next_sibling: saved(Node, "nextSibling"),
    local_name: (/** @type {Element} */ element) => intern(localName(element)),
    id: (/** @type {Element} */ element) => intern(getAttribute(element, "id")),
    class: (/** @type {Element} */ element) => intern(getAttribute(element, "class")),
    attribute: (/** @type {Element} */ element, /** @type {string} */ name) =>
      getAttribute(element, name) ?? "",
    attributes(/** @type {Element} */ element) {
      let all = "";
      for (const name of attributeNames(element)) all += `${name}\0${getAttribute(element, name) ?? ""}\0`;
      return all;
    },
    text: (/** @type {Text} */ text) =>
      intern(replace(/^ | $/g, replace(/[ \t\n\r\f]+/g, data(text), " "), "")),
    shadow_root: host.shadowRoot,
    assigned_nodes: (/** @type {HTMLSlotElement} */ slot) => slot.assignedNodes?.() ?? [],
    query: (/** @type {Node} */ root, /** @type {string} */ selector) =>
      (nodeType(root) === 9 ? firstInDocument : firstInFragment)(root, selector),
    query_all: (/** @type {Node} */ root, /** @type {string} */ selector) =>
      (nodeType(root) === 9 ? inDocument : inFragment)(root, selector),
    node_count: (/** @type {Node[]} */ nodes) => nodes.length,
    node_at: (/** @type {Node[]} */ nodes, /** @type {number} */ index) => nodes[index],

    element_rects: saved(Element, "getClientRects"),
    text_rects(/** @type {Text} */ text) {
      selectContents(range, text);
      return rangeRects(range);
    },
    rect_count: saved(DOMRectList, "length"),
    rect_at: saved(DOMRectList, "item"),
    x: saved(DOMRectReadOnly, "x"),
    y: saved(DOMRectReadOnly, "y"),
    width: saved(DOMRectReadOnly, "width"),
    height: saved(DOMRectReadOnly, "height"),

    style: computedStyle,
    style_value: (/** @type {CSSStyleDeclaration} */ style, /** @type {number} */ name) =>
      intern(propertyValue(style, strings[name])),
    generated: (/** @type {Element} */ element, /** @type {number} */ pseudo) =>
      intern(propertyValue(computedStyle(element, strings[pseudo]), "content")),

    shown_value(/** @type {any} */ control, /** @type {number} */ tag) {
      if (strings[tag] === "select") return intern(control.selectedOptions?.[0]?.label);
      if (control.type === "checkbox" || control.type === "radio")
        return intern(control.checked ? "checked" : "");
      return intern(control.type === "password" ? repeat("•", control.value.length) : control.value);
    },
    is_broken_image: (/** @type {HTMLImageElement} */ image) =>
      !!image.currentSrc &&
      complete(image) &&
      naturalWidth(image) === 0 &&
      !/\.svg\b|^data:image\/svg/.test(image.currentSrc),
    frame_document: (/** @type {HTMLIFrameElement} */ frame) => frame.contentDocument,
    frame_id: host.frameId,
    metrics(/** @type {Document} */ document) {
      const view = /** @type {Window} */ (document.defaultView);
      const root = document.scrollingElement ?? document.documentElement;
      // A frame's boxes are measured from its viewport, and the top document's from its scrollable area.
      const scroll = view === global.top ? [view.scrollX, view.scrollY] : [0, 0];

      return [
        view.innerWidth,
        view.innerHeight,
        scroll[0],
        scroll[1],
        root?.scrollWidth ?? 0,
        root?.scrollHeight ?? 0,
      ];
    },
    font_faces(/** @type {Document} */ document) {
      /** @type {number[]} */
      const faces = [];
      const iterator = document.fonts.values();
      for (let step = iterator.next(); !step.done; step = iterator.next()) {
        const { family, status } = step.value;
        if (status !== "unloaded") faces.push(intern(family), intern(status));
      }
      return faces;
    },
  };
}
