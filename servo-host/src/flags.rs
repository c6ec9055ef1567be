//! The part of servoshell's command line that automation needs.

use std::process;

use lexopt::prelude::*;
use servo::{Opts, PrefValue, Preferences};
use url::Url;

use crate::window::{Display, Size};

/// What `--enable-experimental-web-platform-features` turns on, of the features that this build has.
const EXPERIMENTAL: [&str; 9] = [
    "dom_async_clipboard_enabled",
    "dom_fontface_enabled",
    "dom_intersection_observer_enabled",
    "dom_notification_enabled",
    "dom_offscreen_canvas_enabled",
    "dom_permissions_enabled",
    "layout_columns_enabled",
    "layout_container_queries_enabled",
    "layout_variable_fonts_enabled",
];

pub struct Flags {
    pub options: Opts,
    pub preferences: Preferences,
    pub display: Display,
    /// Where WebDriver listens.
    pub port: u16,
    /// What the first window opens.
    pub url: Url,
}

impl Flags {
    pub fn parse() -> Result<Self, lexopt::Error> {
        let mut options = Opts::default();
        let mut preferences = Preferences::default();
        let mut display = Display { window: Size::new(1024, 740), screen: None, pixel_ratio: 1.0 };
        let mut port = None;
        let mut url = Url::parse("about:blank").expect("a valid URL");

        let mut parser = lexopt::Parser::from_env();
        while let Some(argument) = parser.next()? {
            match argument {
                // This host knows no other way to run.
                Long("headless" | "hard-fail") | Short('z' | 'f') => {}
                Long("webdriver") => port = Some(parser.value()?.parse()?),
                Long("window-size") => display.window = parser.value()?.parse_with(size)?,
                Long("screen-size") => display.screen = Some(parser.value()?.parse_with(size)?),
                Long("device-pixel-ratio") => display.pixel_ratio = parser.value()?.parse()?,
                Long("certificate-path") => options.certificate_path = Some(parser.value()?.string()?),
                Long("ignore-certificate-errors") => options.ignore_certificate_errors = true,
                Long("config-dir") => options.config_dir = Some(parser.value()?.into()),
                Long("temporary-storage") => options.temporary_storage = true,
                Long("user-agent") | Short('u') => preferences.user_agent = parser.value()?.string()?,
                Long("pref") => set(&mut preferences, &parser.value()?.string()?)?,
                Long("enable-experimental-web-platform-features") => {
                    EXPERIMENTAL.iter().try_for_each(|name| set(&mut preferences, name))?;
                }
                Long("version") => {
                    println!("Servo 0.7.0");
                    process::exit(0);
                }
                Value(text) => url = text.parse()?,
                _ => return Err(argument.unexpected()),
            }
        }
        Ok(Self { options, preferences, display, port: port.ok_or("--webdriver=PORT is required")?, url })
    }
}

fn size(text: &str) -> Result<Size, &'static str> {
    let side = |side: &str| side.parse().ok().filter(|&side| side > 0);
    let size = text.split_once('x').and_then(|(width, height)| Some(Size::new(side(width)?, side(height)?)));
    size.ok_or("expected WIDTHxHEIGHT")
}

/// Applies `NAME=VALUE`, or a bare `NAME`, which means true.
fn set(preferences: &mut Preferences, setting: &str) -> Result<(), String> {
    let (name, value) = setting.split_once('=').unwrap_or((setting, "true"));
    if !Preferences::exists(name) {
        return Err(format!("Servo has no preference named {name:?}"));
    }
    preferences.set_value(name, PrefValue::from_booleanish_str(value));
    Ok(())
}
