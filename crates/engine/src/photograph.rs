//! A picture of a replay, with no judgement.

use webtest_format::{Archive, Screenshot};
use webtest_protocol::ProbeRequest;

use crate::{Error, ReplayOptions, Worker, worker::Running};

impl Worker {
    /// Replays a test and takes those of its strips that start at one of `tops`.
    pub async fn photograph(
        &mut self,
        archive: &Archive,
        options: &ReplayOptions,
        tops: &[u32],
    ) -> Result<Screenshot, Error> {
        let job = async |Running(engine): &mut Running| {
            engine.open(archive, options.inject_css.as_deref()).await?;
            let page = engine.probe(ProbeRequest::quick(&[])).await?.snapshot.page;
            engine.proxy()?.rest().await;
            let tops = page.strip_tops().filter(|top| tops.contains(top)).collect();
            let strips = engine.capture_strips(page, tops).await?;
            engine.close_page().await?;
            Ok(Screenshot { page, strips })
        };
        self.with_browser(Some(&archive.test.environment), options.timeout, job).await
    }
}
