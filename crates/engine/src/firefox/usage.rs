//! What the open page has cost.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;
use tokio::time::sleep;
use webtest_metrics::{Metric, Sample};

use super::Firefox;
use crate::{Error, assets::TIMINGS_SCRIPT};

/// The browser is at rest once it has used under a tenth of a core for this long.
const REST: Duration = Duration::from_millis(150);
const REST_PATIENCE: Duration = Duration::from_secs(5);

/// One of the browser's processes.
#[derive(Deserialize)]
pub struct Usage {
    pid: u32,
    cpu_ms: f64,
    memory: f64,
    /// Whether it holds a frame of the open page.
    has_page: bool,
}

impl Usage {
    fn cpu_ms_since(&self, earlier: &[Self]) -> f64 {
        let before = earlier.iter().find(|it| it.pid == self.pid).map_or(0.0, |it| it.cpu_ms);
        (self.cpu_ms - before).max(0.0)
    }
}

impl Firefox {
    async fn usage(&mut self) -> Result<Vec<Usage>, Error> {
        self.chrome("processes", json!([])).await
    }

    /// Lets the browser finish starting, or clearing the last page away. Gives what it has used so far.
    pub async fn come_to_rest(&mut self) -> Result<Vec<Usage>, Error> {
        let (began, mut earlier) = (Instant::now(), self.usage().await?);
        loop {
            sleep(REST).await;
            let now = self.usage().await?;
            let busy_ms: f64 = now.iter().map(|it| it.cpu_ms_since(&earlier)).sum();
            if busy_ms < REST.as_millis() as f64 / 10.0 || began.elapsed() > REST_PATIENCE {
                return Ok(now);
            }
            earlier = now;
        }
    }

    /// Measures the open page, which is of no use afterwards. `before` is from before it was opened.
    pub async fn sample(&mut self, before: &[Usage]) -> Result<Sample, Error> {
        // First, since reading the timings is work for the page's process.
        let mut processes = self.usage().await?;
        processes.retain(|it| it.has_page);

        self.marionette.turn_to_newest_tab().await?;
        let script = format!("{TIMINGS_SCRIPT}\nreturn readTimings();");
        let read = json!({"script": script, "args": [], "sandbox": "webtest"});
        let mut reply = self.marionette.call("WebDriver:ExecuteScript", read).await?;

        let mut sample: Sample = serde_json::from_value(reply["value"].take())?;
        if !processes.is_empty() {
            sample.insert(Metric::CpuTime, processes.iter().map(|it| it.cpu_ms_since(before)).sum());
            sample.insert(Metric::Memory, processes.iter().map(|it| it.memory).sum());
        }
        Ok(sample)
    }
}
