//! The `webtest` command in real browsers. `scripts/test` installs them; a missing one fails the tests.

mod basics;
mod checks;
mod device;
mod elsewhere;
mod environment;
mod extension;
mod faults;
mod metrics;
mod network;
mod report;
mod steps;
mod structure;
mod support;
mod time;
mod triage;
mod webdriver;
