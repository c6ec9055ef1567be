// `import()` cannot be wrapped. While recording, resource timing shows afterwards what it fetched and
// when; a replay then knows what to wait for. Importing the module again tells when it has run.

import { realNow } from "./holds.js";
import { lasting } from "./patch.js";

/** A module with a top-level `await` may itself be waiting for the clock. */
const EVALUATION_PATIENCE_MS = 2000;
const FETCH_PATIENCE_MS = 3000;

/**
 * Must come before the clocks are replaced.
 * @param {import("./window.js").Page} page
 */
export function installImports({ global, realm, changes, scripts, gone }) {
  const { holds, journal } = realm;
  const startOf = Object.getOwnPropertyDescriptor(global.PerformanceEntry.prototype, "startTime")?.get;
  const pageNow = global.performance.now.bind(global.performance);
  const skew = realNow() - pageNow();
  /** When each instant began on the real clock. */
  const instants = [{ real: -Infinity, virtual: realm.now }];
  /** Paths that have been fetched. @type {Set<string>} */
  const fetched = new Set();
  /** @type {Map<string, import("./holds.js").Hold>} */
  const awaited = new Map();
  /** @type {{url: string, start: number}[]} */
  const candidates = [];
  const expected = [...(realm.recorded?.imports ?? [])].sort((a, b) => a.at_ms - b.at_ms);

  /** @param {any[]} entries */
  function collect(entries) {
    for (const entry of entries) {
      const path = lasting(entry.name);
      if (entry.initiatorType === "script" && path)
        candidates.push({ url: entry.name, start: startOf?.call(entry) + skew });
      fetched.add(path);
      const hold = awaited.get(path);
      if (hold) holds.release(hold);
    }
  }
  const observer = new global.PerformanceObserver((list) => collect(list.getEntries()));
  observer.observe({ type: "resource", buffered: true });

  /** @param {string[]} urls */
  async function evaluate(urls) {
    const hold = holds.add("", gone, EVALUATION_PATIENCE_MS);
    for (const url of urls) {
      try {
        await import(url);
      } catch {
        // The page's own import fails in the same way, and reports it.
      }
    }
    changes.dirty = true;
    holds.release(hold);
  }

  if (realm.config.recording)
    realm.steppers.add(() => instants.push({ real: realNow(), virtual: realm.now }));
  realm.closers.add(() => {
    if (gone()) return;
    collect(observer.takeRecords());
    // A module starts before those that it imports, so in this order none runs out of turn.
    const modules = candidates.splice(0).filter(({ url }) => !scripts.has(url.split("#")[0]));
    modules.sort((a, b) => a.start - b.start);
    for (const { url, start } of modules) {
      journal.imports.push({ url, at_ms: instants.findLast(({ real }) => real <= start)?.virtual ?? 0 });
    }
    if (modules.length > 0) return void evaluate(modules.map(({ url }) => url));

    while (expected[0]?.at_ms <= realm.now) {
      const path = lasting(expected.shift()?.url ?? "");
      if (!fetched.has(path)) return void awaited.set(path, holds.add("", gone, FETCH_PATIENCE_MS));
    }
  });
}
