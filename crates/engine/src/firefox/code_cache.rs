//! Keeps Firefox's compiled copy of its own scripts from one throwaway profile for the next. That
//! speeds up its start and each page's process. It holds nothing of any page.

use std::{
    cmp::Reverse,
    fs, io,
    path::{Path, PathBuf},
};

use webtest_format::Digest;

/// Firefox throws the rest away unless the first of these names its build.
const FILES: &[&str] = &[
    "compatibility.ini",
    "startupCache/scriptCache.bin",
    "startupCache/scriptCache-child.bin",
    "startupCache/startupCache.8.little",
];
/// Each takes about 20 MB.
const MAX_BUILDS: usize = 4;

/// The cache's folder for one build. Failing to use it only costs time, so its errors are dropped.
pub struct CodeCache(PathBuf);

impl CodeCache {
    /// `None` for a build whose scripts are loose files, which a developer may edit at any time.
    pub fn of(program: &Path) -> Option<Self> {
        let program = program.canonicalize().ok()?;
        let folder = program.parent()?;
        let resources = [folder.to_owned(), folder.join("../Resources")]
            .into_iter()
            .find(|it| it.join("omni.ja").exists())?;
        let stamp = |name| resources.join(name).metadata().and_then(|it| Ok((it.len(), it.modified()?))).ok();
        let build = format!("{program:?} {:?} {:?}", stamp("omni.ja")?, stamp("browser/omni.ja")?);
        Some(Self(dirs::cache_dir()?.join("webtest/code").join(Digest::of(build.as_bytes()).to_string())))
    }

    pub fn restore(&self, profile: &Path) {
        _ = copy_files(&self.0, profile);
    }

    /// Firefox writes the files once it has run for a few seconds.
    pub fn keep(&self, profile: &Path) {
        let is_whole = FILES.iter().all(|name| profile.join(name).exists());
        if let Some(builds) = self.0.parent().filter(|_| is_whole && !self.0.exists()) {
            _ = self.store(builds, profile);
        }
    }

    fn store(&self, builds: &Path, profile: &Path) -> io::Result<()> {
        fs::create_dir_all(builds)?;
        let draft = tempfile::tempdir_in(builds)?;
        copy_files(profile, draft.path())?;
        fs::rename(draft.path(), &self.0)?;

        let mut all: Vec<_> = fs::read_dir(builds)?.flatten().collect();
        all.sort_by_key(|build| Reverse(build.metadata().and_then(|it| it.modified()).ok()));
        all.iter().skip(MAX_BUILDS).try_for_each(|old| fs::remove_dir_all(old.path()))
    }
}

fn copy_files(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.join("startupCache"))?;
    FILES.iter().rev().try_for_each(|name| fs::copy(from.join(name), to.join(name)).map(drop))
}
