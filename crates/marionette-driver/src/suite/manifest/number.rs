//! Numbers that are checked alike in a manifest and on the command line.

use std::{fmt, str::FromStr, time::Duration};

use serde::Deserialize;

const DAY_IN_SECONDS: f64 = 86_400.0;

/// A time in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(extend("exclusiveMinimum" = 0, "maximum" = DAY_IN_SECONDS)))]
#[serde(try_from = "f64")]
pub struct Seconds(f64);

/// A length in CSS pixels.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(extend("minimum" = 0)))]
#[serde(try_from = "f32")]
pub struct Distance(pub f32);

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        let is_valid = seconds > 0.0 && seconds <= DAY_IN_SECONDS;
        is_valid.then_some(Self(seconds)).ok_or("expected a number of seconds above 0 and up to 86400")
    }
}

impl TryFrom<f32> for Distance {
    type Error = &'static str;

    fn try_from(pixels: f32) -> Result<Self, Self::Error> {
        let is_valid = pixels >= 0.0 && pixels.is_finite();
        is_valid.then_some(Self(pixels)).ok_or("expected a number of pixels, 0 or more")
    }
}

impl FromStr for Seconds {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().unwrap_or(f64::NAN).try_into()
    }
}

impl FromStr for Distance {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().unwrap_or(f32::NAN).try_into()
    }
}

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Distance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl From<Duration> for Seconds {
    fn from(duration: Duration) -> Self {
        Self(duration.as_secs_f64())
    }
}

impl From<Seconds> for Duration {
    fn from(seconds: Seconds) -> Self {
        Self::from_secs_f64(seconds.0)
    }
}
