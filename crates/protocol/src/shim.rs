//! How the shim is started, and what it says.

use serde::{Deserialize, Serialize};
use serde_json::json;
use webtest_format::{Action, Journal, Test};

/// The script that installs the shim for a test, in a window or a worker. `shim` is the built shim,
/// a function expression.
pub fn shim_script(shim: &str, test: &Test, recording: bool) -> String {
    let Test { frozen_at, rules, environment, journals, .. } = test;
    let config = json!({
        "recording": recording,
        "frozen_at": frozen_at,
        "rules": rules,
        "environment": environment,
        "journals": journals,
    });
    format!("({shim})(self, {config});\n")
}

/// A message to the top document's shim, which answers with [`Notice::Settled`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cue {
    /// Finds the step's element, and brings it into view.
    Prepare(Action),
    /// Does the part of the prepared step that takes no input, and lets this much virtual time pass.
    /// A document that has replaced the prepared one does not listen.
    Advance(u32),
}

/// A message from the shim.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notice {
    /// A script or image with this URL has loaded.
    Loaded(String),
    /// This URL is about to be requested as a worker's script.
    Worker(String),
    /// Asks to be told `idle` once no request is in flight. If `patient`, one may be just starting.
    Idle {
        patient: bool,
    },
    Settled(Settled),
    Deed(Deed),
    /// The journal of a document that is about to be left.
    Journal(Journal),
}

/// Something that a person did to a live page.
#[derive(Debug, Deserialize)]
pub struct Deed {
    pub action: Action,
    /// The virtual time that has passed in the document since the last one, or since it settled.
    pub after_ms: u32,
}

/// The page has reached its snapshot instant.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settled {
    pub title: String,
    /// Empty on replay.
    pub journals: Vec<Journal>,
    /// What was given up on.
    pub busy: Vec<String>,
    /// Whether the test's `wait_for` selector never matched.
    pub still_waiting: bool,
    /// Real milliseconds from the start of the navigation to the load event, and from there until now.
    #[serde(default)]
    pub real_ms: [f64; 2],
    /// The answer to [`Cue::Prepare`].
    #[serde(default)]
    pub prepared: Option<Prepared>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Prepared {
    /// Where in the viewport the mouse hits the element.
    pub point: (u32, u32),
    /// Whether the element is a password field.
    pub password: bool,
    /// As in a [`Deed`].
    pub after_ms: u32,
    /// Why the step cannot be done.
    pub problem: Option<String>,
}
