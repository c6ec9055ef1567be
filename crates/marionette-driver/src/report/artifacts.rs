//! `--artifacts`: a folder of evidence for each test that did not pass.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use layout_diff::pixels;
use serde::{Deserialize, Serialize};
use webtest_engine::Judgement;
use webtest_format::{Screenshot, Size, Strip};
use webtest_results::{Screenshots, Verdict};

use crate::{
    exit::{About, Failure},
    files::slug,
};

const RESULT: &str = "result.json";
const INDEX: &str = "screenshots.json";
const SIDES: [&str; 2] = ["before", "after"];

pub struct Artifacts(PathBuf);

/// How the PNG files of one side make up its page.
#[derive(Serialize, Deserialize)]
struct Picture {
    page: Size,
    /// Top and height.
    strips: Vec<(u32, u32)>,
}

impl Artifacts {
    pub fn create(root: &Path) -> Result<Self, Failure> {
        fs::create_dir_all(root).about(root.display())?;
        Ok(Self(root.into()))
    }

    pub fn open(root: &Path) -> Result<Self, Failure> {
        root.read_dir().about(root.display())?;
        Ok(Self(root.into()))
    }

    pub fn folder(&self, test: &str) -> PathBuf {
        self.0.join(slug(test.trim_end_matches(".webtest"), test))
    }

    /// Replaces what an earlier run left for the test, and notes the folder in its result.
    pub fn save(&self, judgement: &mut Judgement) -> Result<(), Failure> {
        let folder = self.folder(&judgement.result.name);
        if folder.join(RESULT).exists() {
            fs::remove_dir_all(&folder).about(folder.display())?;
        }
        let has_evidence = judgement.screenshots.is_some() || !judgement.logs.is_empty();
        if has_evidence && judgement.result.verdict != Verdict::Pass {
            judgement.result.artifacts = Some(folder.clone());
            write(&folder, judgement).about(folder.display())?;
        }
        Ok(())
    }

    /// The screenshots that were saved for a test, if any were.
    pub fn screenshots(&self, test: &str) -> Result<Option<Screenshots>, Failure> {
        let folder = self.folder(test);
        folder.join(INDEX).exists().then(|| read(&folder)).transpose().about(folder.display())
    }
}

fn png(folder: &Path, side: &str, top: u32) -> PathBuf {
    folder.join(format!("{side}-{top}.png"))
}

fn write(folder: &Path, judgement: &Judgement) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join(RESULT), serde_json::to_vec_pretty(&judgement.result)?)?;
    for (name, content) in &judgement.logs {
        fs::write(folder.join(Path::new(name).file_name().unwrap_or("log".as_ref())), content)?;
    }
    let Some(Screenshots { before, after }) = &judgement.screenshots else { return Ok(()) };
    let write_strips = |side, strips: &[Strip]| {
        strips.iter().try_for_each(|it| fs::write(png(folder, side, it.top), &it.png))
    };
    SIDES.iter().zip([before, after]).try_for_each(|(side, it)| write_strips(side, &it.strips))?;
    let pictures = [before, after].map(|it| Picture {
        page: it.page,
        strips: it.strips.iter().map(|strip| (strip.top, strip.height)).collect(),
    });
    fs::write(folder.join(INDEX), serde_json::to_vec(&pictures)?)?;
    write_strips("difference", &pixels::diff(before, after).map_err(io::Error::other)?.overlays)
}

fn read(folder: &Path) -> io::Result<Screenshots> {
    let pictures: [Picture; 2] = serde_json::from_slice(&fs::read(folder.join(INDEX))?)?;
    let [before, after] = [0, 1].map(|side| {
        let strip = |&(top, height): &_| {
            Ok(Strip { top, height, png: fs::read(png(folder, SIDES[side], top))?.into() })
        };
        let strips = pictures[side].strips.iter().map(strip).collect::<io::Result<_>>()?;
        io::Result::Ok(Screenshot { page: pictures[side].page, strips })
    });
    Ok(Screenshots { before: before?, after: after? })
}
