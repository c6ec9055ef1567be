//! What a page can learn about the machine, as a closed set of values.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// Everything about the browser that a replay restores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Environment {
    /// In CSS pixels, scrollbars included.
    pub viewport: Size,
    /// What rounding took off the viewport's width and height. With zoom, it is enough to rewrap a line.
    #[serde(default)]
    pub viewport_fraction: [f64; 2],
    pub screen: Size,
    pub pixel_ratio: f64,
    /// In CSS pixels; 0 for overlay scrollbars.
    pub scrollbar_width: f64,
    pub hover: bool,
    pub coarse_pointer: bool,
    pub dark: bool,
    pub reduced_motion: bool,
    /// The default locale of `Intl`.
    pub locale: String,
    /// `navigator.languages`.
    pub languages: Vec<String>,
    /// An IANA name.
    pub time_zone: String,
    /// Empty for the browser's own.
    pub user_agent: String,
    /// `navigator.platform`. Empty for the browser's own.
    pub platform: String,
    /// `navigator.webdriver`.
    pub webdriver: bool,
}

/// A desktop with a mouse, the same on every machine.
impl Default for Environment {
    fn default() -> Self {
        Self {
            viewport: Size { width: 1280, height: 720 },
            viewport_fraction: [0.0; 2],
            screen: Size { width: 1920, height: 1080 },
            pixel_ratio: 1.0,
            scrollbar_width: 12.0,
            hover: true,
            coarse_pointer: false,
            dark: false,
            reduced_motion: false,
            locale: "en-US".into(),
            languages: vec!["en-US".into(), "en".into()],
            time_zone: "UTC".into(),
            user_agent: String::new(),
            platform: String::new(),
            webdriver: false,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

/// The longest side of a viewport or screen.
pub const MAX_SIDE: u32 = 10_000;

impl Size {
    pub fn fits_a_screen(self) -> bool {
        [self.width, self.height].iter().all(|side| (1..=MAX_SIDE).contains(side))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split_once(['x', 'X', '×'])
            .and_then(|(width, height)| {
                Some(Self { width: width.trim().parse().ok()?, height: height.trim().parse().ok()? })
            })
            .filter(|size| size.fits_a_screen())
            .ok_or_else(|| format!("expected WIDTHxHEIGHT, each from 1 to {MAX_SIDE}, such as 1280x720"))
    }
}

impl Environment {
    /// Names the first value that no browser could have. These values reach preferences and
    /// environment variables, so an archive's are checked as it is read.
    pub fn invalid_field(&self) -> Option<&'static str> {
        let word = |text: &String| {
            text.len() <= 64
                && text.starts_with(|c: char| c.is_ascii_alphabetic() || "+-".contains(c))
                && text.chars().all(|c| c.is_ascii_alphanumeric() || "/_+-:".contains(c))
        };
        let line = |text: &String| text.len() <= 1024 && !text.chars().any(char::is_control);
        [
            ("viewport", self.viewport.fits_a_screen()),
            ("viewport_fraction", self.viewport_fraction.iter().all(|part| part.abs() <= 1.0)),
            ("screen", self.screen.fits_a_screen()),
            ("pixel_ratio", (0.1..=10.0).contains(&self.pixel_ratio)),
            ("scrollbar_width", (0.0..=200.0).contains(&self.scrollbar_width)),
            ("locale", word(&self.locale)),
            ("languages", self.languages.iter().all(word)),
            ("time_zone", word(&self.time_zone)),
            ("user_agent", line(&self.user_agent)),
            ("platform", line(&self.platform)),
        ]
        .into_iter()
        .find_map(|(field, valid)| (!valid).then_some(field))
    }
}
