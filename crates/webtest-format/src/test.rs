//! The index of an archive, stored as `test.json`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Digest, Environment, Exchange, Journal, Step, Storage};

/// The version of the replay rules that this release records with, and the newest that it replays.
pub const RULES_VERSION: u32 = 1;

/// A frozen page and the layouts that it is expected to have.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Test {
    /// The address that the replay opens.
    pub url: String,
    pub title: String,
    /// When the page was frozen, in milliseconds since 1970. The page's clock starts here.
    pub frozen_at: u64,
    pub rules: Rules,
    pub environment: Environment,
    /// What the browser held before the load.
    pub storage: Storage,
    /// What is done to the page once it has loaded, and when snapshots are taken.
    #[serde(default)]
    pub steps: Vec<Step>,
    /// Every request, in the order in which they started.
    pub exchanges: Vec<Exchange>,
    /// What the page saw happen that the traffic does not show.
    pub journals: Vec<Journal>,
    /// How many credentials were replaced by stand-ins, or `None` if they were kept.
    pub secrets_replaced: Option<u32>,
    pub baselines: Vec<Baseline>,
}

/// How the page is brought to the state that is measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub version: u32,
    /// Seeds `Math.random`, and on replay `crypto`.
    pub seed: u32,
    /// The virtual instant of the snapshot.
    pub snapshot_at_ms: u32,
    /// The virtual instant at which a page that watches scrolling is scrolled through once.
    pub scroll_at_ms: Option<u32>,
    /// Selectors of elements that are left out of the comparison, with all that is in them.
    pub ignore: Vec<String>,
    /// The snapshot is put off until this selector matches a rendered element.
    pub wait_for: Option<String>,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            version: RULES_VERSION,
            seed: 1,
            snapshot_at_ms: 3000,
            scroll_at_ms: Some(1000),
            ignore: Vec::new(),
            wait_for: None,
        }
    }
}

/// How one engine on one platform laid the page out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    pub source: Source,
    pub browser: Browser,
    pub snapshots: Vec<StoredSnapshot>,
}

/// Where a baseline was measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    /// On the real site, while recording.
    Live,
    /// On a replay of the archive.
    Replayed,
}

/// A browser build.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Browser {
    /// `firefox`, `chromium`, `servo`, …
    pub engine: String,
    /// `linux`, `macos`, `windows` or `android`.
    pub platform: String,
    /// For people only: it never decides which baseline is used.
    pub version: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<Gap>,
}

/// Something that a browser cannot measure, and that its snapshots therefore lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gap {
    /// Text nodes have no boxes. An element's `text` is that of its own text nodes.
    Text,
    /// What is inside an `svg` element has no boxes.
    Svg,
    /// Scrollbars take no room, whatever the environment says.
    Scrollbars,
}

/// One measured state of the page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredSnapshot {
    pub name: String,
    /// An encoded [`Snapshot`](crate::Snapshot).
    pub boxes: Digest,
    /// The whole page, top to bottom.
    pub screenshot: Vec<Tile>,
    /// The system fonts that drew the text. Empty if the recorder could not tell.
    pub fonts: Vec<FontUse>,
    /// The [facts](crate::Archive::facts) of each [`Check`](crate::Check), by its name. A live baseline has none.
    #[serde(default)]
    pub facts: BTreeMap<String, Digest>,
}

/// A strip of a screenshot. It starts at the page's left edge and has one pixel for each CSS pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tile {
    pub top: u32,
    pub height: u32,
    pub image: Digest,
    pub encoding: Encoding,
}

/// How a tile's image is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Encoding {
    Png,
    /// The format's own coding, which suits text.
    Bands {
        width: u32,
    },
}

/// The system fonts that a computed `font-family` resolved to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FontUse {
    pub font_family: String,
    pub resolved: Vec<String>,
}

impl Test {
    /// The baseline that a run in `browser` is judged against: the replayed one for its engine and
    /// platform, else the replayed one for its engine, else the live one of its engine.
    pub fn baseline_for(&self, browser: &Browser) -> Option<&Baseline> {
        self.baselines.iter().filter(|baseline| baseline.browser.engine == browser.engine).min_by_key(
            |baseline| (baseline.source == Source::Live, baseline.browser.platform != browser.platform),
        )
    }

    /// Adds a baseline, in place of any with the same source, engine and platform.
    pub fn set_baseline(&mut self, baseline: Baseline) {
        let key = |it: &Baseline| (it.source, it.browser.engine.clone(), it.browser.platform.clone());
        self.baselines.retain(|old| key(old) != key(&baseline));
        self.baselines.push(baseline);
    }

    /// Every blob that the test refers to. A digest may come more than once.
    pub fn digests(&self) -> impl Iterator<Item = Digest> + '_ {
        let bodies = self.exchanges.iter().flat_map(|exchange| {
            [exchange.request.body, exchange.response.as_ref().and_then(|response| response.body)]
        });
        let snapshots = self.baselines.iter().flat_map(|baseline| &baseline.snapshots);
        let measures = snapshots.flat_map(|it| {
            it.screenshot.iter().map(|tile| tile.image).chain([it.boxes]).chain(it.facts.values().copied())
        });
        bodies.flatten().chain(measures)
    }
}

impl Baseline {
    pub fn snapshot(&self, name: &str) -> Option<&StoredSnapshot> {
        self.snapshots.iter().find(|snapshot| snapshot.name == name)
    }
}
