//! What the checks beside `layout` know of a page.

use std::{collections::BTreeMap, fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{Archive, ArchiveError, Digest};

/// A way to compare a page with its baseline. `docs/checks.md` describes each.
///
/// They are in the order in which they explain a failure best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "&str", try_from = "String")]
pub enum Check {
    Layout,
    Css,
    Console,
    Markup,
    Media,
    Pixels,
}

impl Check {
    pub const ALL: [Self; 6] =
        [Self::Layout, Self::Css, Self::Console, Self::Markup, Self::Media, Self::Pixels];

    pub fn name(self) -> &'static str {
        match self {
            Self::Layout => "layout",
            Self::Css => "css",
            Self::Console => "console",
            Self::Markup => "markup",
            Self::Media => "media",
            Self::Pixels => "pixels",
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("there is no check named {0:?}: the checks are {all}", all = Check::ALL.map(Check::name).join(", "))]
pub struct UnknownCheck(String);

impl FromStr for Check {
    type Err = UnknownCheck;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|check| check.name() == name).ok_or_else(|| UnknownCheck(name.into()))
    }
}

impl TryFrom<String> for Check {
    type Error = UnknownCheck;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        name.parse()
    }
}

impl From<Check> for &str {
    fn from(check: Check) -> Self {
        check.name()
    }
}

/// One thing that a check has seen: a node, a message, a rule.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fact {
    /// What it is about. Facts of two loads are paired by this.
    pub key: String,
    /// What is compared.
    pub value: String,
    /// What is only shown.
    pub remark: String,
    /// Among facts that form a tree, how many ancestors it has.
    pub depth: u32,
    /// The index of the box that it belongs to, or lies in.
    pub place: u32,
    /// Whether a difference in it does not count: it is unstable, ignored or of no effect.
    pub excused: bool,
}

/// The facts of one snapshot.
pub type Facts = BTreeMap<Check, Vec<Fact>>;

/// Like with like compresses best. Places are stored as the step from the one before.
type Columns<Text> = (Vec<Text>, Vec<Text>, Vec<Text>, Vec<u32>, Vec<i32>, Vec<bool>);

impl Fact {
    pub fn new(key: impl Into<String>, value: impl Into<String>) -> Self {
        Self { key: key.into(), value: value.into(), ..Self::default() }
    }
}

impl Archive {
    pub fn add_facts(&mut self, facts: &[Fact]) -> Digest {
        let (mut columns, mut place) = (Columns::<&str>::default(), 0);
        for it in facts {
            let step = it.place.wrapping_sub(std::mem::replace(&mut place, it.place)).cast_signed();
            columns.extend([(&*it.key, &*it.value, &*it.remark, it.depth, step, it.excused)]);
        }
        self.add_blob(postcard::to_allocvec(&columns).expect("facts hold only plain data"))
    }

    /// Reads what [`add_facts`](Self::add_facts) stored for a snapshot with this many boxes.
    pub fn facts(&self, digest: Digest, boxes: usize) -> Result<Vec<Fact>, ArchiveError> {
        decode(&self.blob(digest)?, boxes).ok_or_else(|| digest.damaged("it is not a valid list of facts"))
    }
}

fn decode(bytes: &[u8], boxes: usize) -> Option<Vec<Fact>> {
    let (keys, values, remarks, depths, steps, excuses): Columns<&str> = postcard::from_bytes(bytes).ok()?;
    let mut place = 0_u32;
    let fact = |at: usize| {
        place = place.wrapping_add_signed(*steps.get(at)?);
        Some(Fact {
            remark: (*remarks.get(at)?).into(),
            depth: *depths.get(at)?,
            place: ((place as usize) < boxes).then_some(place)?,
            excused: *excuses.get(at)?,
            ..Fact::new(keys[at], *values.get(at)?)
        })
    };
    (0..keys.len()).map(fact).collect()
}
