//! From the arguments of a command to the tests that they name.

mod case;
mod download;
mod gather;
pub mod manifest;

use std::{env, ffi::OsString};

pub use case::Case;
use webtest_results::Shard;

use crate::exit::Failure;

/// Which tests to work on.
#[derive(clap::Args)]
pub struct SuiteArgs {
    /// Tests, manifests and folders, as paths or URLs [default: $WEBTEST and $WEBTEST_MANIFEST]
    #[arg(value_name = "TEST")]
    sources: Vec<OsString>,
    #[command(flatten)]
    selection: Selection,
}

#[derive(clap::Args, Default)]
pub struct Selection {
    /// Only tests whose name contains this text (repeatable: any of them)
    #[arg(long = "filter", value_name = "TEXT")]
    filters: Vec<String>,
    /// Only tests that have this tag in the manifest (repeatable: any of them)
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
}

impl SuiteArgs {
    pub fn sources(&self) -> Vec<OsString> {
        if !self.sources.is_empty() {
            return self.sources.clone();
        }
        ["WEBTEST", "WEBTEST_MANIFEST"].iter().filter_map(env::var_os).filter(|it| !it.is_empty()).collect()
    }

    pub async fn cases(&self) -> Result<Vec<Case>, Failure> {
        match &self.sources()[..] {
            [] => Err(Failure::new("name a test, manifest or folder, or set WEBTEST or WEBTEST_MANIFEST")),
            sources => self.selection.cases(sources).await,
        }
    }
}

impl Selection {
    /// The chosen tests of `sources`, in order. There is at least one.
    pub async fn cases(&self, sources: &[OsString]) -> Result<Vec<Case>, Failure> {
        let mut cases = gather::cases(sources).await;
        let found = cases.len();
        cases.retain(|case| self.includes(case));
        for (position, case) in cases.iter_mut().enumerate() {
            case.position = position;
        }
        if cases.is_empty() {
            return Err(Failure::new(format!("--filter and --tag match no test, out of {found}")));
        }
        Ok(cases)
    }

    /// What could not be read may have matched, so it stays in and is reported.
    fn includes(&self, case: &Case) -> bool {
        let named = self.filters.is_empty() || self.filters.iter().any(|text| case.name.contains(text));
        let tagged = self.tags.is_empty() || self.tags.iter().any(|tag| case.entry.tags.contains(tag));
        case.location.is_err() || named && tagged
    }
}

/// Deals the tests out in turn, so that each shard gets a like share.
pub fn keep_shard(cases: &mut Vec<Case>, shard: Shard) {
    cases.retain(|case| case.position % shard.count == shard.index - 1);
}
