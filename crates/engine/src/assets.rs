//! What `build.rs` has built.

macro_rules! built {
    ($include:ident, $name:literal) => {
        $include!(concat!(env!("OUT_DIR"), "/", $name))
    };
}

pub const VIEWER_JS: &str = built!(include_str, "viewer.js");
pub const VIEWER_WASM: &[u8] = built!(include_bytes, "viewer.wasm");

pub const SHIM: &str = built!(include_str, "shim.js");
/// Takes the shim's place in a browser whose performance is measured.
pub const REAL_TIME_SHIM: &str = built!(include_str, "realtime.js");
/// Declares `readTimings()`.
pub const TIMINGS_SCRIPT: &str = built!(include_str, "timings.js");
/// Declares `readEnvironment()`.
pub const ENVIRONMENT_SCRIPT: &str = built!(include_str, "environment.js");
/// A function expression, which stands in for the extension in a page that WebDriver drives.
pub const BRIDGE: &str = built!(include_str, "bridge.js");
/// Declares `survey()`.
pub const SURVEY_SCRIPT: &str = built!(include_str, "survey.js");
pub static PROBE_WASM: &[u8] = built!(include_bytes, "probe.wasm");

/// The extension, as paths from its root and their contents.
pub static EXTENSION_FILES: &[(&str, &[u8])] = &[
    ("manifest.json", include_bytes!("../../../manifest.json")),
    ("extension/loaders/background.js", include_bytes!("../../../extension/loaders/background.js")),
    ("extension/loaders/page.js", include_bytes!("../../../extension/loaders/page.js")),
    ("extension/icon.svg", include_bytes!("../../../extension/icon.svg")),
    ("extension/page.css", include_bytes!("../../../extension/page.css")),
    ("extension/page.html", include_bytes!("../../../extension/page.html")),
    ("extension/record.html", include_bytes!("../../../extension/record.html")),
    ("extension/dist/content.js", built!(include_bytes, "content.js")),
    ("extension/dist/environment.js", ENVIRONMENT_SCRIPT.as_bytes()),
    ("extension/dist/extension.js", built!(include_bytes, "extension.js")),
    ("extension/dist/extension.wasm", built!(include_bytes, "extension.wasm")),
    ("extension/dist/page.js", built!(include_bytes, "page.js")),
    ("extension/dist/page.wasm", built!(include_bytes, "page.wasm")),
    ("extension/dist/probe.wasm", PROBE_WASM),
    ("extension/dist/record.js", built!(include_bytes, "record.js")),
    ("extension/dist/shim.js", SHIM.as_bytes()),
    ("extension/dist/storage.js", built!(include_bytes, "storage.js")),
];
