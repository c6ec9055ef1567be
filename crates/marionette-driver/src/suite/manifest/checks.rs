//! The checks and their settings, which are read alike in a manifest and on the command line.

use std::str::FromStr;

use serde::Deserialize;
use webtest_checks::pixels::Fuzziness;
use webtest_format::Check;

const ALL: &str = "all";

/// The checks that decide the verdict.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(with = "Vec<String>", extend("minItems" = 1, "items" = {"enum": ([&Check::ALL.map(Check::name)[..], &[ALL]].concat())})))]
#[serde(try_from = "Vec<String>")]
pub struct Checks(pub Vec<Check>);

/// How far a pixel may differ and how many may, as a reftest writes it: `maxDifference=0-2;totalPixels=0-300`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(with = "String"))]
#[serde(try_from = "String")]
pub struct Fuzzy(pub Fuzziness);

impl TryFrom<Vec<String>> for Checks {
    type Error = String;

    fn try_from(names: Vec<String>) -> Result<Self, Self::Error> {
        let mut checks = Vec::new();
        for name in names {
            match name.trim() {
                ALL => checks.extend(Check::ALL),
                name => checks.push(name.parse::<Check>().map_err(|error| error.to_string())?),
            }
        }
        if checks.is_empty() { Err("expected at least one check".into()) } else { Ok(Self(checks)) }
    }
}

impl FromStr for Checks {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, Self::Err> {
        Vec::from_iter(list.split(',').map(String::from)).try_into()
    }
}

impl TryFrom<String> for Fuzzy {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}
