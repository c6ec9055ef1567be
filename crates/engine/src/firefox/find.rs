use std::{
    env,
    path::{Path, PathBuf},
};

use crate::Error;

const NAMES: &[&str] = &["firefox", "firefox-esr", "firefox-nightly", "firefox-developer-edition"];
const MACOS_APPS: &[&str] = &["Firefox.app", "Firefox Nightly.app", "Firefox Developer Edition.app"];
const WINDOWS_FOLDERS: &[&str] = &["Mozilla Firefox", "Firefox Nightly", "Firefox Developer Edition"];
const LINUX_FOLDERS: &[&str] =
    &["/opt/firefox", "/usr/lib/firefox", "/usr/lib64/firefox", "/usr/local/firefox"];

/// The program that `--browser` names (a file, its folder or bundle, or a name on `PATH`), else
/// the first Firefox in the usual places.
pub fn find_browser(program: Option<&Path>) -> Result<PathBuf, Error> {
    if let Some(program) = program {
        return in_folder(program)
            .or_else(|| which::which(program).ok())
            .ok_or_else(|| Error::NotABrowser(program.into()));
    }
    let under = |roots: Vec<Option<PathBuf>>, names: &'static [&str]| {
        roots.into_iter().flatten().flat_map(move |root| names.iter().map(move |name| root.join(name)))
    };
    let applications =
        vec![Some("/Applications".into()), env::home_dir().map(|home| home.join("Applications"))];
    let program_files = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"]
        .map(|name| env::var_os(name).map(PathBuf::from));
    let folders = LINUX_FOLDERS.iter().map(PathBuf::from);
    let mut folders =
        folders.chain(under(applications, MACOS_APPS)).chain(under(program_files.into(), WINDOWS_FOLDERS));
    let on_path = NAMES.iter().find_map(|name| which::which(name).ok());
    on_path.or_else(|| folders.find_map(|folder| in_folder(&folder))).ok_or(Error::NoBrowser)
}

fn in_folder(folder: &Path) -> Option<PathBuf> {
    ["firefox", "firefox.exe", "Contents/MacOS/firefox"]
        .iter()
        .map(|name| folder.join(name))
        .find(|path| path.is_file())
}
