//! One module for each command. The doc comment of its `Args` is its help.

pub mod ab;
pub mod accept;
pub mod bisect;
pub mod completions;
pub mod export;
pub mod extension;
pub mod freeze;
pub mod import;
pub mod inspect;
pub mod merge;
pub mod open;
pub mod run;
pub mod serve;
pub mod setup;
pub mod summarize;
