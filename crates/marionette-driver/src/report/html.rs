//! `--html`. Screenshots wait in a nameless temporary file, not in memory.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, BufWriter, Read, Seek, SeekFrom, Write},
    ops::Range,
};

use webtest_engine::{Judgement, VIEWER_JS, VIEWER_WASM};
use webtest_results::{Run, Screenshots};
use webtest_viewer::report::{self, Module};

use super::{Output, Reporter};

struct Html {
    output: Output,
    spool: File,
    /// By the test's position: its screenshots with empty strips, and where each strip's PNG is.
    spooled: HashMap<usize, (Screenshots, Vec<Range<u64>>)>,
}

pub fn begin(output: Output, _: &Run, _: &[&str]) -> io::Result<Box<dyn Reporter>> {
    Ok(Box::new(Html { output, spool: tempfile::tempfile()?, spooled: HashMap::new() }))
}

impl Reporter for Html {
    fn finished(&mut self, judgement: &Judgement) -> io::Result<()> {
        let Some(mut screenshots) = judgement.screenshots.clone() else { return Ok(()) };
        let mut places = Vec::new();
        for strip in screenshots.before.strips.iter_mut().chain(&mut screenshots.after.strips) {
            let start = self.spool.stream_position()?;
            self.spool.write_all(&std::mem::take(&mut strip.png))?;
            places.push(start..self.spool.stream_position()?);
        }
        self.spooled.insert(judgement.result.position, (screenshots, places));
        Ok(())
    }

    fn end(self: Box<Self>, run: &Run) -> io::Result<()> {
        let Self { output, mut spool, mut spooled } = *self;
        let mut read = Ok(());
        let viewer = Module { js: VIEWER_JS, wasm: VIEWER_WASM };
        report::write(&mut BufWriter::new(output), viewer, run, |test| {
            let (screenshots, places) = spooled.remove(&run.tests[test].position)?;
            refill(screenshots, places, &mut spool).map_err(|error| read = Err(error)).ok()
        })?;
        read
    }
}

fn refill(
    mut screenshots: Screenshots,
    places: Vec<Range<u64>>,
    spool: &mut File,
) -> io::Result<Screenshots> {
    for (strip, place) in
        screenshots.before.strips.iter_mut().chain(&mut screenshots.after.strips).zip(places)
    {
        let mut png = vec![0; (place.end - place.start) as usize];
        spool.seek(SeekFrom::Start(place.start))?;
        spool.read_exact(&mut png)?;
        strip.png = png.into();
    }
    Ok(screenshots)
}
