//! Builds the extension, its page, the probe and the viewer for wasm32, and joins the scripts, so that the
//! driver can embed them all.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use wasm_bindgen_cli_support::Bindgen;

/// The crates that go into the WASM modules, and the rest of what is embedded.
const SOURCES: &[&str] = &[
    "crates/engine/src/firefox/chrome.js",
    "crates/extension-page",
    "crates/layout-diff/src",
    "crates/probe",
    "crates/protocol",
    "crates/replay/src",
    "crates/results",
    "crates/viewer",
    "crates/webtest-format/src",
    "extension/Cargo.toml",
    "extension/loaders",
    "extension/shim",
    "extension/src",
    "manifest.json",
];

fn main() {
    let root =
        Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is in the workspace");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    for source in SOURCES {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }
    let built = build_wasm(root, &out);
    let write = |name: &str, text: String| fs::write(out.join(name), text).expect("OUT_DIR is writable");
    let script = |path: &str| join_modules(&root.join("extension").join(path));

    write("extension.js", bind(&built, &out, "extension"));
    write("page.js", bind(&built, &out, "page"));
    write("viewer.js", bind(&built, &out, "viewer"));
    let glue = bind(&built, &out, "probe");
    let probe = format!(
        "function loadProbe(dom, module) {{\n{glue}\nwasm_bindgen.initSync({{ module }});\nreturn wasm_bindgen;\n}}\n"
    );
    write("content.js", format!("\"use strict\";\n{probe}{}", script("loaders/content.js")));
    let bridge = script("loaders/webdriver/bridge.js");
    write(
        "bridge.js",
        format!("function (config) {{\n\"use strict\";\n{probe}{bridge}connectHost(config);\n}}"),
    );
    write("survey.js", script("loaders/webdriver/survey.js"));
    for (name, entry) in [("shim.js", "shim/main.js"), ("realtime.js", "shim/realtime.js")] {
        let body = format!("\"use strict\";\n{}main(global, config);", script(entry));
        write(name, format!("function webtestShim(global, config) {{\n{body}\n}}"));
    }
    write("timings.js", script("shim/state/timings.js"));
    write("chrome.js", script("../crates/engine/src/firefox/chrome.js"));
    write("record.js", script("loaders/record.js"));
    write("storage.js", script("shim/state/storage.js"));
    write("environment.js", script("shim/state/environment.js"));
}

/// Returns the folder that holds the modules.
fn build_wasm(root: &Path, out: &Path) -> PathBuf {
    // One folder for all profiles and for clippy. The outer build's own is locked while this runs.
    let target = out.ancestors().nth(4).expect("OUT_DIR is in a target folder").join("wasm");
    let mut cargo = Command::new(env::var_os("CARGO").expect("Cargo sets CARGO"));
    cargo.current_dir(root).args(["build", "--profile=wasm", "--target=wasm32-unknown-unknown"]);
    cargo
        .args([
            "-pwebtest-extension",
            "-pwebtest-page",
            "-pwebtest-probe",
            "-pwebtest-viewer",
            "--target-dir",
        ])
        .arg(&target);
    for inherited in ["RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS"] {
        cargo.env_remove(inherited);
    }
    assert!(
        cargo.status().is_ok_and(|status| status.success()),
        "the WASM modules did not build. If the target is missing, run `rustup target add wasm32-unknown-unknown`"
    );
    target.join("wasm32-unknown-unknown/wasm")
}

/// Writes `NAME.wasm`, and returns the script that loads it.
fn bind(built: &Path, out: &Path, name: &str) -> String {
    let mut bindgen = Bindgen::new();
    bindgen
        .input_path(built.join(format!("webtest_{name}.wasm")))
        .no_modules(true)
        .expect("one mode is chosen");
    let mut output =
        bindgen.remove_name_section(true).generate_output().expect("wasm-bindgen accepts the module");
    fs::write(out.join(format!("{name}.wasm")), output.wasm_mut().emit_wasm()).expect("OUT_DIR is writable");
    output.js().to_owned()
}

/// Joins a module and those that it imports into one classic script, each after its imports and
/// without its comment lines. They share one scope, so their top-level names must differ.
fn join_modules(entry: &Path) -> String {
    fn append(path: &Path, seen: &mut Vec<PathBuf>, script: &mut String) {
        if seen.iter().any(|earlier| earlier == path) {
            return;
        }
        seen.push(path.to_owned());
        for line in fs::read_to_string(path).expect("the module exists").lines().map(str::trim) {
            let is_comment = line.starts_with("//") || line.starts_with("* ") || line == "*" || line == "*/";
            if let Some(import) = line.strip_prefix("import ") {
                let file = import.split('"').nth(1).expect("an import is on one line");
                append(&path.with_file_name(file.trim_start_matches("./")), seen, script);
            } else if !(is_comment
                || line.is_empty()
                || line == "/**"
                || line.starts_with("/**") && line.ends_with("*/"))
            {
                script.extend([line.strip_prefix("export ").unwrap_or(line), "\n"]);
            }
        }
    }
    let mut script = String::new();
    append(entry, &mut Vec::new(), &mut script);
    script
}
