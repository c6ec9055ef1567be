//! Photographs the open page for the `pixels` check.

use layout_diff::pixels::ExactDiff;
use webtest_checks::pixels::{self, Fuzziness};
use webtest_format::{Archive, Fact, Rect, Size, Tile};

use crate::{Error, engine::Engine};

/// How many strips are photographed before any is compared.
const BATCH: usize = 8;

/// What the page should look like.
pub struct Picture<'a> {
    pub archive: &'a Archive,
    pub tiles: &'a [Tile],
    /// The check's stored facts.
    pub facts: &'a [Fact],
    pub masks: Vec<Rect>,
}

/// How it looks otherwise.
#[derive(Default)]
pub struct Repainted {
    pub diff: ExactDiff,
    /// Whether it was plain that too much differs, so that the rest of the page was not looked at.
    pub is_partial: bool,
}

impl Picture<'_> {
    /// Without `fuzziness` it never stops early.
    pub async fn compare(
        &self,
        engine: &mut dyn Engine,
        page: Size,
        fuzziness: Option<Fuzziness>,
    ) -> Result<Repainted, Error> {
        let tiles = Vec::from_iter(self.tiles.iter().copied().filter(|tile| tile.top < page.height));
        let mut diff = ExactDiff::default();
        engine.proxy()?.rest().await;
        for batch in tiles.chunks(BATCH) {
            if fuzziness.is_some_and(|it| !it.allows(&diff)) {
                return Ok(Repainted { diff, is_partial: true });
            }
            let strips = engine.capture_strips(page, batch.iter().map(|tile| tile.top).collect()).await?;
            let mut pairs = Vec::from_iter(batch.iter().copied().zip(strips));
            pairs.retain(|(_, strip)| !self.facts.contains(&pixels::fingerprint(strip)));
            if pairs.is_empty() {
                continue;
            }
            let (archive, masks) = (self.archive.clone(), self.masks.clone());
            let decoding = tokio::task::spawn_blocking(move || {
                for (tile, now) in pairs {
                    diff.add(&archive.strips([&tile])?[0], &now, &masks).map_err(std::io::Error::other)?;
                }
                Ok::<_, Error>(diff)
            });
            diff = decoding.await.map_err(std::io::Error::from)??;
        }
        Ok(Repainted { diff, is_partial: false })
    }
}
