//! `webtest setup`.

use std::{env, fs, io, path::PathBuf};

use serde_json::json;
use webtest_engine::find_browser;
use webtest_format::write_atomically;
use webtest_protocol::{ADDON_ID, NATIVE_HOST};

use crate::{
    exit::{About, Failure, Status},
    host,
    terminal::{escape, say},
};

const CONFINED: &str = "\
A Snap or Flatpak Firefox is confined, and needs two more things:
  1. The WebExtensions desktop portal, through which it starts a host. Set the preference
     widget.use-xdg-desktop-portal.native-messaging to 1 in about:config, and allow webtest when asked.
  2. A Firefox to replay in, since the host cannot start a confined one. Install Mozilla's own build,
     and run `webtest setup --browser PATH`.";

/// Let the extension in your everyday Firefox replay tests, through native messaging
#[derive(clap::Args)]
#[command(after_help = CONFINED)]
pub struct Args {
    /// Replay in this Firefox [default: the one that the extension runs in]
    #[arg(long, value_name = "PATH")]
    browser: Option<PathBuf>,
    /// Undo the setup
    #[arg(long, conflicts_with = "browser")]
    remove: bool,
}

pub async fn run(args: Args) -> Result<Status, Failure> {
    let browser = args.browser.map(|it| find_browser(Some(&it))).transpose().map_err(Failure::new)?;
    let browser = browser.map(std::path::absolute).transpose().about("--browser")?;
    let (manifest, choice) =
        manifest_path().zip(host::choice_path()).ok_or(Failure::new("there is no home folder"))?;
    let program = env::current_exe().about("cannot find this program")?;
    let text = |path: &PathBuf| {
        path.to_str().map(str::to_owned).ok_or("the path is not Unicode").about(path.display())
    };
    let description = json!({
        "name": NATIVE_HOST,
        "description": "Replays frozen pages for the webtest extension",
        "path": text(&program)?,
        "type": "stdio",
        "allowed_extensions": [ADDON_ID],
    });
    store(&choice, browser.as_ref().map(text).transpose()?)?;
    store(&manifest, (!args.remove).then(|| format!("{description:#}\n")))?;
    #[cfg(windows)]
    register((!args.remove).then_some(&manifest)).about("cannot change the registry")?;

    if args.remove {
        say("The extension can no longer start this program.");
        return Ok(Status::Success);
    }
    say(format_args!("Wrote {}.", escape(manifest.display())));
    say(format_args!(
        "The extension can now start {}. If you move it, run this again.",
        escape(program.display())
    ));
    say("If you lack the extension, `webtest extension` writes it.");
    if cfg!(target_os = "linux") {
        say(format_args!("\n{CONFINED}"));
    }
    Ok(Status::Success)
}

/// Where Firefox looks for the host's description. On Windows the registry tells it where.
fn manifest_path() -> Option<PathBuf> {
    let folder = match env::consts::OS {
        "macos" => dirs::config_dir()?.join("Mozilla/NativeMessagingHosts"),
        "windows" => dirs::config_dir()?.join("webtest"),
        _ => dirs::home_dir()?.join(".mozilla/native-messaging-hosts"),
    };
    Some(folder.join(format!("{NATIVE_HOST}.json")))
}

/// Writes a file, or with no text sees that there is none.
fn store(path: &PathBuf, text: Option<String>) -> Result<(), Failure> {
    let removing = text.is_none();
    match text.map_or_else(|| fs::remove_file(path), |text| write_atomically(path, text.as_bytes())) {
        Err(error) if error.kind() == io::ErrorKind::NotFound && removing => Ok(()),
        outcome => outcome.about(path.display()),
    }
}

#[cfg(windows)]
fn register(manifest: Option<&PathBuf>) -> io::Result<()> {
    let key = format!(r"HKCU\Software\Mozilla\NativeMessagingHosts\{NATIVE_HOST}");
    let mut reg = std::process::Command::new("reg");
    match manifest {
        Some(manifest) => reg.args(["add", &key, "/f", "/ve", "/d"]).arg(manifest),
        None => reg.args(["delete", &key, "/f"]),
    };
    let done = reg.output()?;
    // Deleting a key that is not there fails, and leaves what was wanted.
    match done.status.success() || manifest.is_none() {
        true => Ok(()),
        false => Err(io::Error::other(String::from_utf8_lossy(&done.stderr))),
    }
}
