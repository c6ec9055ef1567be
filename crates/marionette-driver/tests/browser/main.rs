//! The `webtest` command in real browsers. `scripts/test` installs them; a missing one fails the tests.

mod basics;
mod support;
