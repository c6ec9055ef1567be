//! What a person does to a page after it has loaded.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Size, Test};

/// The name of the one snapshot of a test that names none.
pub const LOAD_SNAPSHOT: &str = "load";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    #[serde(flatten)]
    pub action: Action,
    /// How much virtual time passes afterwards.
    pub then_ms: u32,
}

/// A `target` is a CSS selector. ` >>> ` leads from an element into its shadow root or frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "kebab-case")]
pub enum Action {
    Click {
        target: String,
    },
    DoubleClick {
        target: String,
    },
    Hover {
        target: String,
    },
    /// Replaces what a field holds, key by key.
    Type {
        target: String,
        text: String,
        /// Whether the field hides its text. An archive then has a stand-in for it.
        #[serde(default)]
        password: bool,
    },
    /// A `KeyboardEvent.key`, after any of `Alt+`, `Control+`, `Meta+` and `Shift+`.
    Press {
        key: String,
    },
    /// Chooses the option with this value or label.
    Select {
        target: String,
        option: String,
    },
    /// Scrolls an element, or else the page, to a position.
    Scroll {
        target: Option<String>,
        x: f32,
        y: f32,
    },
    /// Goes to an address, which may be relative to the page's.
    Open {
        url: String,
    },
    Back,
    Forward,
    Reload,
    Viewport {
        size: Size,
    },
    Wait,
    WaitFor {
        target: String,
    },
    Snapshot {
        name: String,
    },
}

/// As a script of steps has it, but for typed text.
impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Click { target } => write!(f, "click {target}"),
            Self::DoubleClick { target } => write!(f, "double-click {target}"),
            Self::Hover { target } => write!(f, "hover {target}"),
            Self::Type { target, .. } => write!(f, "type into {target}"),
            Self::Press { key } => write!(f, "press {key}"),
            Self::Select { target, option } => write!(f, "select {option:?} in {target}"),
            Self::Scroll { target: None, x, y } => write!(f, "scroll {x},{y}"),
            Self::Scroll { target: Some(target), x, y } => write!(f, "scroll {x},{y} in {target}"),
            Self::Open { url } => write!(f, "open {url}"),
            Self::Back => write!(f, "back"),
            Self::Forward => write!(f, "forward"),
            Self::Reload => write!(f, "reload"),
            Self::Viewport { size } => write!(f, "viewport {size}"),
            Self::Wait => write!(f, "wait"),
            Self::WaitFor { target } => write!(f, "wait-for {target}"),
            Self::Snapshot { name } => write!(f, "snapshot {name}"),
        }
    }
}

impl Test {
    /// The name of each snapshot, with the steps that lead to it from the one before.
    pub fn scenes(&self) -> Vec<(&str, &[Step])> {
        let runs = self.steps.split_inclusive(|step| matches!(step.action, Action::Snapshot { .. }));
        let scenes = Vec::from_iter(runs.filter_map(|run| match run {
            [steps @ .., Step { action: Action::Snapshot { name }, .. }] => Some((name.as_str(), steps)),
            _ => None,
        }));
        if scenes.is_empty() { vec![(LOAD_SNAPSHOT, &self.steps)] } else { scenes }
    }
}
