// `import()` cannot be wrapped. While recording, resource timing shows afterwards what it fetched and
// when; a replay then knows what to wait for. Importing the module again tells when it has run.

import { lasting, selectAll } from "./patch.js";

/** A window's own `import()`, which resolves in that window's module map. */
export const IMPORT = Symbol.for("webtest import");
/** Another build may not import what the recorded one did. */
const IMPORT_PATIENCE_MS = 10_000;

/** The paths that any window of the realm has fetched. @type {Set<string>} */
const fetched = new Set();
/** @type {Map<string, import("./holds.js").Hold>} */
const awaited = new Map();

/**
 * Must come before the clocks are replaced.
 * @param {import("./window.js").Page} page
 */
export function installImports({ global, realm, changes, scripts, gone }) {
  const { holds, journal } = realm;
  const startOf = Object.getOwnPropertyDescriptor(global.PerformanceEntry.prototype, "startTime")?.get;
  const { now } = global.Performance.prototype;
  const { PerformanceObserver } = global;
  /** When each instant began, on the clock of the entries: any other is rounded differently. */
  let instants = [{ real: -Infinity, virtual: realm.now }];
  /** @type {PerformanceObserver | undefined} */
  let observer;
  /** @type {{url: string, start: number}[]} */
  const candidates = [];
  const expected = [...(realm.recorded?.imports ?? [])].sort((a, b) => a.at_ms - b.at_ms);

  /** @param {any[]} entries */
  function collect(entries) {
    for (const entry of entries) {
      const path = lasting(entry.name);
      if (entry.initiatorType === "script" && path)
        candidates.push({ url: entry.name, start: startOf?.call(entry) });
      fetched.add(path);
      const hold = awaited.get(path);
      if (hold) holds.release(hold);
    }
  }
  // A document that takes over the window of a blank one gets a new `performance`.
  changes.onRoot.add((root) => {
    if (root !== global.document) return;
    observer?.disconnect();
    observer = new PerformanceObserver((list) => collect(list.getEntries()));
    observer.observe({ type: "resource", buffered: true });
    instants = [{ real: -Infinity, virtual: realm.now }];
  });

  /** @param {string[]} urls */
  async function evaluate(urls) {
    for (const url of urls) {
      // A module that has queued something has run, or has a top-level `await` that needs the clock.
      const { queued } = realm;
      const hold = holds.add("", () => gone() || realm.queued !== queued, IMPORT_PATIENCE_MS);
      try {
        await global[IMPORT]?.(url);
      } catch {
        // The page's own import fails in the same way, and reports it.
      }
      changes.dirty = true;
      holds.release(hold);
    }
  }

  /** Takes the candidates that no element asked for. */
  function takeModules() {
    if (candidates.length === 0) return [];
    const elements = [...scripts, ...selectAll(global.document, "script[src], link[href]")];
    const ofElements = new Set(elements.map((element) => element.src ?? element.href));
    return candidates.splice(0).filter(({ url }) => !ofElements.has(url));
  }

  if (realm.config.recording)
    realm.steppers.add(
      () => gone() || instants.push({ real: now.call(global.performance), virtual: realm.now }),
    );
  realm.closers.add(() => {
    if (gone()) return;
    collect(observer?.takeRecords() ?? []);
    // A module starts before those that it imports, so in this order none runs out of turn.
    const modules = takeModules();
    modules.sort((a, b) => a.start - b.start);
    for (const { url, start } of modules) {
      journal.imports.push({ url, at_ms: instants.findLast(({ real }) => real <= start)?.virtual ?? 0 });
    }
    if (modules.length > 0) return void evaluate(modules.map(({ url }) => url));

    while (expected[0]?.at_ms <= realm.now) {
      const path = lasting(expected.shift()?.url ?? "");
      if (fetched.has(path) || awaited.has(path)) continue;
      return void awaited.set(path, holds.add("", gone, IMPORT_PATIENCE_MS));
    }
  });
}
