//! A recording in which a person uses the page and takes snapshots.

use std::{cell::RefCell, rc::Rc};

use futures_util::lock::Mutex;
use serde_json::json;
use webtest_format::{Action, Archive, Step};
use webtest_protocol::{Cue, Deed, Route};

use crate::{
    api::{self, Error, Result},
    freeze::Recording,
    tab,
    toolbar::RecordingBadge,
    zoom,
};

struct Interaction {
    recording: Recording,
    steps: Rc<RefCell<Vec<Step>>>,
    notes: Vec<String>,
    badge: RecordingBadge,
}

thread_local!(static CURRENT: Rc<Mutex<Option<Interaction>>> = Rc::default());

fn not_recording() -> Error {
    Error("nothing is being recorded".into())
}

pub fn is_under_way() -> bool {
    CURRENT.with(|current| current.try_lock().is_none_or(|it| it.is_some()))
}

/// Loads a tab's page afresh, and leaves it to the person.
pub async fn start(tab: f64) -> Result<()> {
    let current = CURRENT.with(Rc::clone);
    let mut current = current.lock().await;
    let badge = RecordingBadge::show()?;
    let (test, notes) = tab::with_state(tab).await?;
    let steps = Rc::new(RefCell::new(Vec::new()));
    let witnessed = Rc::clone(&steps);
    let witness = move |deed| note(&mut witnessed.borrow_mut(), deed);
    let starting = Recording::start(test, Route::Usual, zoom::of(tab).await, witness);
    let (recording, _) = tab::patiently(starting).await?;
    // The first load is no step.
    steps.borrow_mut().retain(|step| !matches!(step.action, Action::Open { .. }));
    recording.page.keep_running(true).await?;
    *current = Some(Interaction { recording, steps, notes, badge });
    Ok(())
}

pub async fn snapshot() -> Result<()> {
    CURRENT.with(Rc::clone).lock().await.as_mut().ok_or_else(not_recording)?.snapshot().await
}

/// How many snapshots have been taken, if a recording is under way.
pub async fn count() -> Option<usize> {
    CURRENT.with(Rc::clone).lock().await.as_ref().map(Interaction::snapshots)
}

/// Ends the recording, and gives the archive with notes. With no snapshot yet, it takes one.
pub async fn finish(names: Vec<String>) -> Result<(Archive, Vec<String>)> {
    let current = CURRENT.with(Rc::clone);
    let mut current = current.lock().await;
    if let Some(interaction) = current.as_mut().filter(|it| it.snapshots() == 0) {
        interaction.snapshot().await?;
    }
    let Interaction { mut recording, steps, notes, .. } = current.take().ok_or_else(not_recording)?;
    recording.archive.test.steps = named(steps.take(), names);
    let mut archive = recording.finish().await?;
    tab::keep_sent_cookies(&mut archive.test);
    Ok((archive, notes))
}

pub async fn cancel() {
    CURRENT.with(Rc::clone).lock().await.take();
}

impl Interaction {
    fn snapshots(&self) -> usize {
        self.steps.borrow().iter().filter(|step| matches!(step.action, Action::Snapshot { .. })).count()
    }

    async fn snapshot(&mut self) -> Result<()> {
        let page = &mut self.recording.page;
        // Firefox starves a tab that is not in front.
        api::call("tabs.update", &[json!(page.tab), json!({"active": true})]).await?;
        page.keep_running(false).await?;
        let action = Action::Snapshot { name: String::new() };
        let stopped = tab::patiently(page.cue(&Cue::Prepare(action.clone()))).await?;
        let measured = self.recording.snapshot().await;
        if measured.is_ok() {
            let after_ms = stopped.prepared.map_or(0, |it| it.after_ms);
            note(&mut self.steps.borrow_mut(), Deed { action, after_ms });
            self.badge.count(self.snapshots());
        }
        self.recording.page.keep_running(true).await.and(measured)
    }
}

/// Adds what a person did to the steps, or lets it take the place of a step that it continues.
fn note(steps: &mut Vec<Step>, Deed { action, after_ms }: Deed) {
    use Action::*;
    let continues = match (steps.last().map(|step| &step.action), &action) {
        (Some(Type { target: old, .. }), Type { target, .. })
        | (Some(Hover { target: old }), Hover { target } | Click { target })
        | (Some(Click { target: old }), DoubleClick { target }) => old == target,
        (Some(Scroll { target: old, .. }), Scroll { target, .. }) => old == target,
        _ => false,
    };
    steps.pop_if(|_| continues);
    match steps.last_mut() {
        _ if after_ms == 0 => {}
        Some(last) if !matches!(last.action, Snapshot { .. }) => last.then_ms += after_ms,
        _ => steps.push(Step { action: Wait, then_ms: after_ms }),
    }
    steps.push(Step { action, then_ms: 0 });
}

/// The steps up to the last snapshot, with a distinct name for each snapshot.
fn named(mut steps: Vec<Step>, names: Vec<String>) -> Vec<Step> {
    while steps.pop_if(|step| !matches!(step.action, Action::Snapshot { .. })).is_some() {}
    let (mut given, mut taken) = (names.into_iter(), Vec::new());
    for step in &mut steps {
        if let Action::Snapshot { name } = &mut step.action {
            *name = given.next().unwrap_or_default().trim().into();
            while name.is_empty() || taken.contains(name) {
                *name = format!("{name} {}", taken.len() + 1).trim().into();
            }
            taken.push(name.clone());
        }
    }
    steps
}
