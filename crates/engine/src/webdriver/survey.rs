//! Finds out, in the blank page of a new session, what the browser can measure and what it has restored.

use serde::Deserialize;
use serde_json::{Value, json};
use webtest_format::Gap;

use super::{WebDriver, target::Family};
use crate::{Error, assets::SURVEY_SCRIPT};

/// The parts of an environment that are up to the browser, and their names for people.
const RESTORED: [(&str, &str); 7] = [
    ("pixel_ratio", "pixel ratio"),
    ("hover", "hover"),
    ("coarse_pointer", "pointer"),
    ("dark", "colour scheme"),
    ("reduced_motion", "reduced motion"),
    ("locale", "locale"),
    ("time_zone", "time zone"),
];

#[derive(Deserialize)]
struct Survey {
    measures_text: bool,
    measures_svg: bool,
    seeks_animations: bool,
    environment: Value,
}

impl WebDriver {
    pub(super) async fn survey(&mut self) -> Result<(), Error> {
        let script = format!("{SURVEY_SCRIPT}\nreturn survey(arguments[0]);");
        let Survey { measures_text, measures_svg, seeks_animations, environment: seen } =
            self.session.run(&script, json!(self.environment.scrollbar_width)).await?;
        let has_scrollbars =
            seen["scrollbar_width"].as_f64() > Some(0.0) || self.environment.scrollbar_width == 0.0;
        let abilities =
            [(measures_text, Gap::Text), (measures_svg, Gap::Svg), (has_scrollbars, Gap::Scrollbars)];
        self.identity.gaps = abilities.into_iter().filter(|it| !it.0).map(|it| it.1).collect();

        // Servo's WebDriver always gives 0.0.1.
        let own_agent = seen["user_agent"].as_str().filter(|_| self.family == Family::Servo);
        if let Some(version) = own_agent.and_then(|it| it.split(' ').find_map(|it| it.strip_prefix("Servo/")))
        {
            self.identity.version = version.into();
        }

        let wanted = json!(self.environment);
        let differs = |key: &str| {
            seen[key] != wanted[key]
                && (seen[key].as_f64().is_none() || seen[key].as_f64() != wanted[key].as_f64())
        };
        let lacking = Vec::from_iter(RESTORED.iter().filter(|it| differs(it.0)).map(|it| it.1)).join(", ");
        if !lacking.is_empty() {
            self.notes.push(format!("This browser could not be given the recording's {lacking}."));
        }
        if !seeks_animations {
            self.notes.push("This browser cannot set an animation's time, so each ends as it starts.".into());
        }
        Ok(())
    }
}
