//! Changes one element of a frozen page at a time, and counts how often the change is caught and blamed on
//! that element. Whether a change is visible is decided by comparing screenshots pixel for pixel.
//!
//! `cargo bench -p webtest-engine --bench seeded -- FIREFOX FOLDER SEED [CHANGES_PER_PAGE]`

mod rules;

use std::{error::Error, io::Cursor, path::PathBuf, sync::Mutex};

use fastrand::Rng;
use webtest_engine::{BrowserOptions, ReplayOptions, Worker};
use webtest_format::{Archive, LOAD_SNAPSHOT, STRIP_HEIGHT, Screenshot, Source, Strip};
use webtest_results::Verdict;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WORKERS: usize = 2;
/// A page is given up after this many rules for each visible change that it should yield.
const PATIENCE: usize = 3;

struct Trial {
    family: &'static str,
    visible: bool,
    caught: bool,
    /// The changed element is the first cause.
    blamed: bool,
    causes: usize,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    let [firefox, folder, seed, rest @ ..] = &arguments[..] else {
        return Err("usage: FIREFOX FOLDER SEED [CHANGES_PER_PAGE]".into());
    };
    let quota = rest.first().map_or(Ok(14), |it| it.parse())?;
    let mut rng = Rng::with_seed(seed.parse()?);
    let mut paths: Vec<_> = std::fs::read_dir(folder)?.flatten().map(|it| it.path()).collect();
    paths.retain(|it| it.extension().is_some_and(|it| it == "webtest"));
    paths.sort();
    let pages = Mutex::new(Vec::from_iter(paths.into_iter().map(|path| (path, rng.fork()))));

    let next_page = || pages.lock().expect("no holder panics").pop();
    let work = async |_| -> Result<Vec<Trial>> {
        let mut worker = Worker::new(BrowserOptions { program: Some(firefox.into()), ..Default::default() });
        let mut trials = Vec::new();
        while let Some((path, rng)) = next_page() {
            trials.extend(try_page(&mut worker, path, rng, quota).await?);
        }
        Ok(trials)
    };
    let trials = futures_util::future::try_join_all((0..WORKERS).map(work)).await?;
    summarize(&Vec::from_iter(trials.into_iter().flatten()));
    Ok(())
}

async fn try_page(worker: &mut Worker, path: PathBuf, mut rng: Rng, quota: usize) -> Result<Vec<Trial>> {
    let archive = Archive::open(&path)?;
    let baseline = archive.test.baselines.iter().find(|it| it.source == Source::Replayed);
    let stored = baseline.and_then(|it| it.snapshot(LOAD_SNAPSHOT)).ok_or("a test has no baseline")?;
    let page = archive.snapshot(stored.boxes)?;
    // Pixels that differ with no rule at all, as on some canvases, say nothing about a rule.
    let control = worker.photograph(&archive, &ReplayOptions::default(), &[0]).await?;
    let shows = |after: &Screenshot| -> Result<bool> {
        for new in &after.strips {
            for old in archive.strips(stored.screenshot.iter().filter(|it| it.top == new.top))? {
                if pixels_differ(&old, new, control.strips.iter().find(|it| it.top == new.top))? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    };

    let mut trials = Vec::<Trial>::new();
    for rule in (0..quota * 100).filter_map(|_| rules::draw(&page, &mut rng)).take(quota * PATIENCE) {
        let options = ReplayOptions { inject_css: Some(rule.css.clone()), ..ReplayOptions::default() };
        let judgement = worker.judge(&archive, &options).await;
        let result = judgement.result;
        let visible = judgement.screenshots.map_or(Ok(false), |it| shows(&it.after))? || {
            let rect = page.boxes[rule.element as usize].rect;
            let tops = [rect.y - 200.0, rect.y, rect.bottom(), rect.bottom() + 200.0];
            let tops = tops.map(|y| y as u32 / STRIP_HEIGHT * STRIP_HEIGHT);
            shows(&worker.photograph(&archive, &options, &tops).await?)?
        };
        let first = result.causes.first();
        let trial = Trial {
            family: rule.family,
            visible,
            caught: result.verdict == Verdict::Fail,
            blamed: first.and_then(|it| it.before.as_ref()).is_some_and(|it| it.index == rule.element),
            causes: result.causes.len(),
        };
        let outcome = match trial {
            Trial { visible: false, caught: false, .. } => "unseen",
            Trial { visible: false, .. } => "unseen but failed",
            Trial { caught: false, .. } => "missed",
            Trial { blamed: false, .. } => "misblamed",
            _ => "blamed",
        };
        let said = first.map(|it| it.sentence.as_str()).or(result.message.as_deref()).unwrap_or_default();
        eprintln!("{outcome}\t{}\t{}\t{said}", archive.test.url, rule.css);
        trials.push(trial);
        if trials.iter().filter(|it| it.visible).count() == quota {
            break;
        }
    }
    Ok(trials)
}

/// Whether any pixel differs, among those that the control has as in the baseline.
fn pixels_differ(baseline: &Strip, changed: &Strip, control: Option<&Strip>) -> Result<bool> {
    let (old, new) = (pixels(baseline)?, pixels(changed)?);
    let control = control.map(pixels).transpose()?;
    let steady = |at: usize| control.as_ref().is_none_or(|it| it.get(at) == old.get(at));
    Ok(old.len() != new.len() || (0..old.len()).any(|at| old[at] != new[at] && steady(at)))
}

fn pixels(strip: &Strip) -> Result<Vec<[u8; 3]>> {
    let mut reader = png::Decoder::new(Cursor::new(&strip.png)).read_info()?;
    let mut samples = vec![0; reader.output_buffer_size().ok_or("a strip is too large")?];
    let channels = reader.next_frame(&mut samples)?.color_type.samples();
    Ok(samples.chunks(channels).map(|it| [it[0], it[1], it[2]]).collect())
}

fn summarize(trials: &[Trial]) {
    println!("| Change | Visible | Caught | First cause | Only cause |\n|---|---|---|---|---|");
    for family in rules::FAMILIES.into_iter().chain(["all"]) {
        let visible = trials.iter().filter(|it| it.visible && (it.family == family || family == "all"));
        let total = visible.clone().count();
        let share = |counts: fn(&Trial) -> bool| {
            let count = visible.clone().filter(|it| counts(it)).count();
            format!("{count} ({:.1}%)", 100.0 * count as f64 / total.max(1) as f64)
        };
        let [caught, first, only] =
            [share(|it| it.caught), share(|it| it.blamed), share(|it| it.blamed && it.causes == 1)];
        println!("| {family} | {total} | {caught} | {first} | {only} |");
    }
    let unseen = trials.iter().filter(|it| !it.visible);
    let failed = unseen.clone().filter(|it| it.caught).count();
    println!("\n{} more rules changed no pixel, and {failed} of those failed.", unseen.count());
}
