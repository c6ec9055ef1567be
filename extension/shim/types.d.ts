// The shapes that the shim shares with Rust. `crates/webtest-format` documents their fields.

/** A window or a worker's global object. Which members exist depends on the engine. */
type Global = Window & typeof globalThis & Record<string | symbol, any>;

interface Config {
  recording: boolean;
  frozen_at: number;
  rules: { seed: number; snapshot_at_ms: number; scroll_at_ms: number | null; wait_for: string | null };
  environment: {
    viewport: { width: number; height: number };
    screen: { width: number; height: number };
    platform: string;
    webdriver: boolean;
  };
  journals: Journal[];
  /** The name of a worker that has no lasting URL to be named after. */
  realm?: string;
}

interface Journal {
  realm: string;
  arrivals: string[];
  loads: string[];
  unfinished: { key: string; received: number | null }[];
  imports: { url: string; at_ms: number }[];
  channels: { key: string; protocol: string; events: ChannelEvent[] }[];
}

interface ChannelEvent {
  name: string;
  at_ms: number;
  sent: number;
  data: string;
  binary: boolean;
  id: string;
}

/** Which of the fields it has depends on `do`. */
interface Action {
  do: string;
  target?: string;
  option: string;
  url: string;
  x: number;
  y: number;
  size: { width: number; height: number };
}

/** What realms hand up when the page has settled. */
interface Outcome {
  journals: Journal[];
  busy: string[];
}

/** One origin's storage. */
interface OriginStorage {
  origin: string;
  local: [string, string][];
  session: [string, string][];
  databases: { name: string; version: number; stores: StoredObjectStore[] }[];
}

interface StoredObjectStore {
  name: string;
  key_path: string | string[] | null;
  auto_increment: boolean;
  indexes: { name: string; key_path: string | string[]; unique: boolean; multi_entry: boolean }[];
  records: [unknown, unknown][];
}

/** The function that the build wraps these modules in. Its source text is handed on to workers. */
declare function webtestShim(global: Global, config: Config): void;
