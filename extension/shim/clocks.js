// Every way that a page can ask what time it is.

import { realNow } from "./holds.js";
import { wrapAccessors, wrapConstructor, wrapMethods } from "./patch.js";

const RealDate = Date;
const realDateNow = Date.now;

/**
 * @param {Global} global
 * @param {number} epoch  when the page was frozen
 * @param {() => number} elapsed  what `performance.now()` is to read
 */
export function installClocks(global, epoch, elapsed) {
  const now = () => Math.floor(epoch + elapsed());
  const { Date: PageDate, Intl, Performance, Temporal } = global;

  wrapMethods(PageDate, ["now"], now);
  wrapMethods(global, ["Date"], () => new PageDate(now()).toString());
  wrapConstructor(global, "Date", (native, args) => (args.length > 0 ? native(...args) : native(now())));

  const formats = Intl.DateTimeFormat.prototype;
  wrapMethods(formats, ["formatToParts"], (native, _, [date = now()]) => native(date));
  wrapAccessors(formats, "get", ["format"], (native) => {
    const format = native();
    return (date = now()) => format(date);
  });

  if (Temporal) {
    const instant = () => Temporal.Instant.fromEpochMilliseconds(now());
    const zoned = (zone = Temporal.Now.timeZoneId()) => instant().toZonedDateTimeISO(zone);
    wrapMethods(Temporal.Now, ["instant"], instant);
    wrapMethods(Temporal.Now, ["zonedDateTimeISO"], (_, __, [zone]) => zoned(zone));
    for (const plain of ["Date", "Time", "DateTime"]) {
      wrapMethods(Temporal.Now, [`plain${plain}ISO`], (_, __, [zone]) => zoned(zone)[`toPlain${plain}`]());
    }
  }

  wrapMethods(Performance.prototype, ["now"], elapsed);
  wrapAccessors(Performance.prototype, "get", ["timeOrigin"], () => epoch);
  wrapMethods(Performance.prototype, ["mark"], (native, _, [name, options]) =>
    native(name, { startTime: elapsed(), ...options }),
  );
  wrapMethods(Performance.prototype, ["measure"], (native, _, [name, start, end]) =>
    typeof start === "object" || end !== undefined
      ? native(name, start, end)
      : native(name, { start, end: elapsed() }),
  );
  stopLoadTimings(global, epoch);

  const stamps = new WeakMap();
  wrapAccessors(global.Event.prototype, "get", ["timeStamp"], (_, event) => {
    if (!stamps.has(event)) stamps.set(event, elapsed());
    return stamps.get(event);
  });
  wrapAccessors(global.AnimationTimeline?.prototype, "get", ["currentTime"], (native, timeline) =>
    timeline instanceof global.DocumentTimeline ? elapsed() : native(),
  );
  wrapConstructor(global, "File", (native, [parts, name, options]) =>
    native(parts, name, { lastModified: now(), ...options }),
  );
  if (global.document) shiftDocumentDates(global, epoch, now);
}

/**
 * Loading takes no virtual time.
 * @param {Global} global
 * @param {number} epoch
 */
function stopLoadTimings(global, epoch) {
  const moments = (/** @type {any} */ prototype) =>
    Object.keys(prototype ?? {}).filter((name) => /Start$|End$|^dom/.test(name));
  const legacy = global.PerformanceTiming?.prototype;
  wrapAccessors(legacy, "get", moments(legacy), (native) => native() && epoch);
  for (const timing of [global.PerformanceResourceTiming, global.PerformanceNavigationTiming]) {
    wrapAccessors(timing?.prototype, "get", moments(timing?.prototype), (native) => native() && 1);
  }
  wrapAccessors(global.PerformanceEntry.prototype, "get", ["startTime", "duration"], (native, entry) =>
    ["mark", "measure"].includes(entry.entryType) ? native() : native() && 1,
  );
}

/**
 * The browser itself goes by the real date: it expires cookies by it, and gives it as the age of a
 * document that came with none.
 * @param {Global} global
 * @param {number} epoch
 * @param {() => number} now
 */
function shiftDocumentDates(global, epoch, now) {
  const shift = realDateNow() - epoch;
  wrapAccessors(global.Document.prototype, "set", ["cookie"], (native, _, [cookie]) =>
    native(
      `${cookie}`.replace(/(;\s*expires=)([^;]*)/i, (whole, name, date) => {
        const time = RealDate.parse(date.replace(/(\d)-(\w{3})-/, "$1 $2 "));
        return time > now() ? name + new RealDate(time + shift).toUTCString() : whole;
      }),
    ),
  );
  wrapMethods(global.CookieStore?.prototype, ["set"], (native, _, args) =>
    args[0]?.expires > now() ? native({ ...args[0], expires: +args[0].expires + shift }) : native(...args),
  );
  wrapAccessors(global.Document.prototype, "get", ["lastModified"], (native) => {
    if (RealDate.parse(native()) < realDateNow() - realNow() - 2000) return native();
    const date = new RealDate(now());
    const two = (/** @type {number[]} */ ...parts) => parts.map((part) => `${part}`.padStart(2, "0"));
    const day = two(date.getMonth() + 1, date.getDate(), date.getFullYear());
    return `${day.join("/")} ${two(date.getHours(), date.getMinutes(), date.getSeconds()).join(":")}`;
  });
}
