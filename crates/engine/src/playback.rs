//! Carries out a test's steps.

use webtest_format::{Action, Step};
use webtest_protocol::{Cue, Prepared, Settled};

use crate::{Error, engine::Engine, input};

/// A page that navigates this often while one step looks for its element is not going to show it.
const MAX_DOCUMENTS: usize = 5;

/// What has become of the open page so far.
pub struct Playback {
    /// As of the last step, with the complaints of earlier documents too.
    pub settled: Settled,
    /// The text of each step that typed into a password field.
    passwords: Vec<String>,
}

impl Playback {
    pub fn new(loaded: Settled) -> Self {
        Self { settled: loaded, passwords: Vec::new() }
    }

    pub async fn play(&mut self, engine: &mut dyn Engine, steps: &[Step]) -> Result<(), Error> {
        for Step { action, then_ms } in steps {
            let failed = |why| Error::Step { action: action.to_string(), why };
            let Prepared { point, password, problem, .. } = self.prepare(engine, action).await?;
            problem.map_or(Ok(()), |why| Err(failed(why)))?;
            match action {
                Action::Viewport { size } if !size.fits_a_screen() => {
                    return Err(failed("no screen has this size".into()));
                }
                Action::Viewport { size } => engine.resize(*size).await?,
                Action::Type { text, .. } if password => self.passwords.push(text.clone()),
                _ => {}
            }
            if let Some(actions) = input::actions(action, point).map_err(failed)? {
                engine.perform(actions).await?;
            }
            self.hear(engine.cue(&Cue::Advance(*then_ms)).await?);
        }
        Ok(())
    }

    /// Marks those of the steps whose text went into a password field.
    pub fn mark_passwords(&self, steps: &mut [Step]) {
        for step in steps {
            if let Action::Type { text, password, .. } = &mut step.action {
                *password |= self.passwords.contains(text);
            }
        }
    }

    async fn prepare(&mut self, engine: &mut dyn Engine, action: &Action) -> Result<Prepared, Error> {
        for _ in 0..MAX_DOCUMENTS {
            self.hear(engine.cue(&Cue::Prepare(action.clone())).await?);
            if let Some(prepared) = self.settled.prepared.take() {
                return Ok(prepared);
            }
        }
        Ok(Prepared { problem: Some("the page keeps navigating".into()), ..Prepared::default() })
    }

    fn hear(&mut self, now: Settled) {
        let earlier = std::mem::replace(&mut self.settled, now);
        let Settled { busy, still_waiting, .. } = &mut self.settled;
        *still_waiting = earlier.still_waiting;
        for complaint in earlier.busy {
            if !busy.contains(&complaint) {
                busy.push(complaint);
            }
        }
    }
}
