//! `webtest import`.

use std::path::{Path, PathBuf};

use indicatif::HumanBytes;
use webtest_engine::{Adopted, ReplayOptions, Worker};
use webtest_format::{Archive, Environment, Kind, Size, Test};
use webtest_har::{Flaw, Flawed, Har, Imported};
use webtest_results::Verdict;

use super::freeze::{check_writable, sharing_advice};
use crate::{
    exit::{About, Failure, Status},
    files::has_extension,
    jobs::blocking,
    options::EngineArgs,
    suite::manifest::Seconds,
    terminal::{self, count, escape, paint, say},
};

/// Make a test from the HAR of Firefox, Chrome, Safari, Charles or Playwright
///
/// The baseline comes from replaying it. If the page is blank, is an HTTP error, or lacks the body of
/// a document, script or stylesheet, the file is kept and the exit status is 1.
#[derive(clap::Args)]
pub struct Args {
    /// The HAR: plain, gzipped or in a zip
    har: PathBuf,
    /// The test to write [default: HAR with .webtest]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the test if it exists
    #[arg(long)]
    force: bool,
    /// Which of several pages to open: its number, or a part of its address [default: the first]
    #[arg(long, value_name = "N|TEXT")]
    page: Option<String>,
    /// The size of the page's window, in CSS pixels
    #[arg(long, value_name = "WxH", default_value_t = Environment::default().viewport)]
    viewport: Size,
    /// Leave matching elements out of every comparison (repeatable)
    #[arg(long, value_name = "SELECTOR")]
    ignore: Vec<String>,
    /// Leave cookies, tokens and passwords in the file
    #[arg(long)]
    keep_secrets: bool,
    /// Give up on a replay after this long
    #[arg(long, value_name = "SECONDS", default_value_t = Seconds::from(ReplayOptions::default().timeout))]
    timeout: Seconds,
    #[command(flatten)]
    browser: EngineArgs,
}

pub async fn run(args: Args) -> Result<Status, Failure> {
    let path = args.har.clone();
    let har = blocking(move || Har::open(&path)).await.about(args.har.display())?;
    let mut output = args.output()?;
    let page = choose(&har.pages(), args.page.as_deref()).about(args.har.display())?;
    let Imported { mut archive, flawed } = har.import(page);
    for Flawed { url, flaw, .. } in &flawed {
        say(format_args!("{} {}", paint(Verdict::Flaky, format!("body {flaw}:")), shown(url)));
    }
    archive.test.environment.viewport = args.viewport;
    archive.test.rules.ignore = args.ignore;

    let mut worker = Worker::new(args.browser.options()?);
    let options = ReplayOptions { timeout: args.timeout.into(), ..ReplayOptions::default() };
    let adopted = worker.adopt(&mut archive, args.keep_secrets, &options).await;
    worker.close().await;
    let Adopted { measured, mut problems, mut notes } = match adopted {
        Ok(adopted) => adopted,
        Err(error) => {
            terminal::error(format_args!("{}: {error}", args.har.display()));
            return Ok(error.verdict().into());
        }
    };
    problems.extend([http_error(&archive.test), broken_bodies(&flawed)].into_iter().flatten());
    notes.extend(advice(&flawed).map(String::from));
    if let Some(replaced @ 1..) = archive.test.secrets_replaced {
        notes.push(format!("Replaced {} with stand-ins.", count(replaced as usize, "credential")));
    }
    if !problems.is_empty() && Archive::open(&output).is_ok() {
        notes.push(format!("{} was not replaced, because of these problems.", output.display()));
        output.add_extension("new");
    }

    let (requests, path) = (count(archive.test.exchanges.len(), "request"), output.clone());
    blocking(move || archive.save(&path)).await.about(output.display())?;
    let (verdict, word) =
        if problems.is_empty() { (Verdict::Pass, "imported") } else { (Verdict::Fail, "kept") };
    say(format_args!(
        "{} {}: {}, {} unstable, {requests}, {}",
        paint(verdict, word),
        escape(output.display()),
        count(measured.boxes, "box"),
        measured.unstable,
        HumanBytes(output.metadata().about(output.display())?.len()),
    ));
    problems.iter().for_each(|it| say(format_args!("    {} {}", paint(verdict, "problem:"), escape(it))));
    notes.iter().for_each(|note| say(format_args!("    {}", escape(note))));
    say(sharing_advice(args.keep_secrets));
    Ok(verdict.into())
}

impl Args {
    /// Where the test goes, if it can go there with nothing lost.
    fn output(&self) -> Result<PathBuf, Failure> {
        let output = self.output.clone().unwrap_or_else(|| self.har.with_extension("webtest"));
        let real = |path: &Path| path.canonicalize().ok();
        if real(&output) == real(&self.har) || has_extension(&output, "har") {
            return Err("this is a HAR's name: give the test another with -o").about(output.display());
        }
        if output.is_file() && !self.force {
            return Err("it exists: name another file with -o, or replace it with --force")
                .about(output.display());
        }
        check_writable(&output).map(|()| output)
    }
}

/// Lists the pages if there is a choice to make.
fn choose(pages: &[&str], wanted: Option<&str>) -> Result<usize, String> {
    let chosen = wanted.map_or(Ok(0), |text| find_page(pages, text));
    if chosen.is_err() || wanted.is_none() && pages.len() > 1 {
        say(format_args!(
            "The HAR has {}. --page chooses one, and the default is 1.",
            count(pages.len(), "page")
        ));
        (1..).zip(pages).for_each(|(number, url)| say(format_args!("{number:>4}  {}", shown(url))));
    }
    chosen
}

fn find_page(pages: &[&str], text: &str) -> Result<usize, String> {
    if let Ok(number) = text.parse::<usize>() {
        return number
            .checked_sub(1)
            .filter(|&it| it < pages.len())
            .ok_or(format!("there is no page {number}"));
    }
    let whole = pages.contains(&text);
    let mut matching =
        (0..pages.len()).filter(|&it| if whole { pages[it] == text } else { pages[it].contains(text) });
    match (matching.next(), matching.next()) {
        (Some(page), None) => Ok(page),
        (None, _) => Err(format!("no page has {text:?} in its address")),
        _ => Err(format!("several pages have {text:?} in their address: give a number")),
    }
}

/// Without the query, whose secrets have not been replaced yet.
fn shown(url: &str) -> String {
    escape(url.split_once(['?', '#']).map_or(url.into(), |(path, _)| format!("{path}?…")))
}

fn http_error(test: &Test) -> Option<String> {
    let status = test.exchanges.first()?.response.as_ref()?.status;
    (status >= 400).then(|| format!("{} answered with HTTP error {status}.", test.url))
}

/// A page without its pictures is still the page. One without its code is not.
fn broken_bodies(flawed: &[Flawed]) -> Option<String> {
    let is_code = |kind| matches!(kind, Kind::Document | Kind::Script | Kind::Worker | Kind::Stylesheet);
    let broken = flawed.iter().filter(|it| is_code(it.kind)).count();
    (broken > 0).then(|| {
        format!("The HAR lacks all or part of {} of markup, script or style.", count(broken, "file"))
    })
}

fn advice(flawed: &[Flawed]) -> impl Iterator<Item = &'static str> {
    let missing = flawed.iter().any(|it| it.flaw == Flaw::Missing);
    let cut = flawed.iter().any(|it| it.flaw != Flaw::Missing);
    let advice = [
        missing.then_some("A missing body replays as an empty one. Record with the cache disabled, and save with content."),
        cut.then_some(
            "Firefox cuts bodies at 1 MiB unless devtools.netmonitor.bodyLimit (responseBodyLimit in older versions) is 0.",
        ),
    ];
    advice.into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_found_by_its_number_or_its_address() {
        let pages = ["https://a.test/", "https://a.test/cart", "https://a.test/cart/pay"];
        assert_eq!(["2", "pay", "https://a.test/"].map(|it| find_page(&pages, it)), [Ok(1), Ok(2), Ok(0)]);
        for (wanted, why) in
            [("0", "no page 0"), ("4", "no page 4"), ("cart", "several"), ("shop", "no page has")]
        {
            assert!(find_page(&pages, wanted).unwrap_err().contains(why));
        }
    }
}
