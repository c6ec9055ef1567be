//! Freezing one page into its file.

use std::{path::PathBuf, sync::Arc};

use indicatif::HumanBytes;
use url::Url;
use webtest_engine::{FreezeOptions, Frozen, Worker};
use webtest_format::Archive;
use webtest_results::Verdict;

use super::pages;
use crate::{
    exit::{About, Failure, Status},
    jobs::{Task, blocking},
    terminal::{count, escape, paint},
};

pub struct Page {
    pub position: usize,
    pub url: Url,
    pub path: PathBuf,
    pub options: Arc<FreezeOptions>,
}

/// A page that is now in a file.
pub struct Saved {
    pub status: Status,
    /// What to tell the user.
    pub text: String,
}

impl Task for Page {
    type Output = (Self, Result<Saved, (Status, Failure)>);

    async fn perform(self, worker: &mut Worker) -> Self::Output {
        let saved = match worker.freeze(self.url.as_str(), &self.options).await {
            Ok(frozen) => {
                let path = self.path.clone();
                blocking(|| save(frozen, path)).await.map_err(|failure| (Status::Error, failure))
            }
            Err(error) => {
                Err((error.verdict().into(), Failure::new(format!("{}: {error}", pages::shown(&self.url)))))
            }
        };
        (self, saved)
    }
}

fn save(frozen: Frozen, mut path: PathBuf) -> Result<Saved, Failure> {
    let Frozen { archive, fidelity, measured, problems, mut notes } = frozen;
    if !problems.is_empty() && Archive::open(&path).is_ok() {
        notes.push(format!("{} was not replaced, because of these problems.", path.display()));
        path.add_extension("new");
    }
    archive.save(&path).about(path.display())?;
    let (verdict, word) =
        if problems.is_empty() { (Verdict::Pass, "frozen") } else { (Verdict::Fail, "kept  ") };
    let mut text = format!(
        "{} {}: {}, {} unstable, fidelity {:.1}%, {}, {}",
        paint(verdict, word),
        escape(path.display()),
        count(measured.boxes, "box"),
        measured.unstable,
        // Rounded down, so that only a whole page reads 100%.
        (fidelity * 1000.0).floor() / 10.0,
        count(archive.test.exchanges.len(), "request"),
        HumanBytes(path.metadata().about(path.display())?.len()),
    );
    if !archive.test.steps.is_empty() {
        let names = Vec::from_iter(archive.test.scenes().into_iter().map(|(name, _)| name));
        notes.push(format!("{}: {}.", count(names.len(), "snapshot"), names.join(", ")));
    }
    if let Some(replaced @ 1..) = archive.test.secrets_replaced {
        notes.push(format!("Replaced {} with stand-ins.", count(replaced as usize, "credential")));
    }
    text.extend(problems.iter().map(|it| format!("\n    {} {}", paint(verdict, "problem:"), escape(it))));
    text.extend(notes.iter().map(|note| format!("\n    {}", escape(note))));
    Ok(Saved { status: verdict.into(), text })
}
