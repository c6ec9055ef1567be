//! Makes a test of traffic that another tool has recorded.

use webtest_format::Archive;

use crate::{
    Error, Measured, ReplayOptions, Worker,
    freeze::{blankness, failures_note, instability},
    remarks::some_of,
};

/// What the first replays of such traffic showed. There is no live layout to hold them against.
#[derive(Debug)]
pub struct Adopted {
    pub measured: Measured,
    /// Why this is not a good test, a sentence each.
    pub problems: Vec<String>,
    pub notes: Vec<String>,
}

impl Worker {
    /// Replaces the archive's secrets unless told to keep them, and gives it a baseline from a replay.
    pub async fn adopt(
        &mut self,
        archive: &mut Archive,
        keep_secrets: bool,
        options: &ReplayOptions,
    ) -> Result<Adopted, Error> {
        if !keep_secrets {
            archive.redact(crate::random())?;
        }
        let (snapshots, requests) = self.measure(archive, options).await?;
        let measured = Measured::of(&snapshots);
        let missed = requests.inexact.iter().filter(|it| it.answered_by.is_none());
        // Only a browser that shows its tabs asks for an icon.
        let missed = missed.filter(|it| !it.url.ends_with("/favicon.ico"));
        let missed = some_of(missed.map(|it| format!("{} {}", it.method, it.url)));
        let notes = [
            missed.map(|urls| format!("The page asked for what was not recorded, and got 404: {urls}.")),
            failures_note(&archive.test),
        ];
        let problems = [blankness(&snapshots), instability(measured)];
        let [problems, notes] = [problems, notes].map(|it| it.into_iter().flatten().collect());
        Ok(Adopted { measured, problems, notes })
    }
}
