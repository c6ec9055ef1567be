//! Making a test: of a page as it loads, or as a person uses it.

use webtest_format::{Archive, Packing};
use webtest_protocol::{Errand, Request};
use webtest_results::TestResult;

use crate::{
    desk::Desk,
    errand::{self, Result, ask_driver},
    files::{self, TestFile},
};

impl Desk {
    pub async fn freeze(self, tab: u32) -> Result<String> {
        self.tell("Freezing, step 1: loading the page afresh in a new tab. Leave that tab in front, or close it to cancel.");
        self.keep(&Errand::Freeze { tab }).await
    }

    pub async fn interact(self, tab: u32) -> Result<String> {
        self.tell("Loading the page afresh in a new tab…");
        self.steer(&Errand::Interact { tab }).await?;
        Ok("Recording. Use the page in its tab, and press the webtest button there for a snapshot.".into())
    }

    pub async fn take_snapshot(self) -> Result<String> {
        let taken = self.steer(&Errand::Snapshot).await;
        errand::run::<()>(&Errand::Surface).await?;
        taken.map(|()| "Snapshot taken.".into())
    }

    pub async fn finish(self, names: Vec<String>) -> Result<String> {
        let kept = self.keep(&Errand::Finish { names }).await;
        self.look_around().await.and(kept)
    }

    pub async fn cancel(self) -> Result<String> {
        self.steer(&Errand::Cancel).await.map(|()| "The recording was dropped.".into())
    }

    async fn steer(self, errand: &Errand) -> Result<()> {
        errand::run::<()>(errand).await?;
        self.look_around().await
    }

    /// Runs an errand that gives a recording, and makes a saved test of that.
    async fn keep(self, errand: &Errand) -> Result<String> {
        let recorded = errand::run::<Vec<String>>(errand).await;
        self.tell("Freezing, step 2: replacing secrets…");
        errand::run::<()>(&Errand::Surface).await?;
        let (mut notes, bytes) = recorded?;
        let mut archive = Archive::from_bytes(bytes)?;
        crate::seal::redact(&mut archive)?;

        let mut bytes = archive.to_bytes(Packing::Compressed)?;
        if self.role.get().is_some() {
            self.tell("Freezing, step 3: checking that the page replays offline…");
            match ask_driver::<Vec<String>>(&Request::Verify, &bytes).await {
                Ok((findings, verified)) => {
                    notes.extend(findings);
                    bytes = verified;
                }
                Err(why) => notes.push(format!("The test could not be checked by a replay: {why}")),
            }
        }
        notes
            .push("Known credentials were replaced, but the file holds all that the page showed you.".into());

        let test = self.hold(TestFile::new(files::name_for(&archive.test)?, bytes)?);
        test.save()?;
        let (result, screenshots) = self.layout(&test.archive)?.alone()?;
        self.show(&test.name, (TestResult { notes, ..result }, screenshots));
        Ok(format!("Frozen. {} is among your downloads.", test.name))
    }
}
