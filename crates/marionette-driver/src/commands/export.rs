//! `webtest export`.

use std::path::PathBuf;

use indicatif::HumanBytes;
use webtest_format::{Archive, write_atomically};
use webtest_har::{Exported, Form};

use crate::{
    exit::{About, Failure, Status},
    files::{check_not_a_test, has_extension},
    jobs::blocking,
    terminal::{count, escape, say},
};

/// Write a test's traffic as a HAR, which Playwright's routeFromHAR replays
#[derive(clap::Args)]
pub struct Args {
    /// The test
    file: PathBuf,
    /// The file to write; a .zip has the bodies beside the HAR [default: FILE with .har]
    #[arg(short, long, value_name = "HAR")]
    output: Option<PathBuf>,
}

pub async fn run(args: Args) -> Result<Status, Failure> {
    blocking(|| export(args)).await.map(|()| Status::Success)
}

fn export(Args { file, output }: Args) -> Result<(), Failure> {
    let archive = Archive::open(&file).about(file.display())?;
    let output = output.unwrap_or_else(|| file.with_extension("har"));
    check_not_a_test(&output)?;
    let form = if has_extension(&output, "zip") { Form::Zip } else { Form::Json };
    let Exported { bytes, entries } = webtest_har::export(&archive, form).about(file.display())?;
    write_atomically(&output, &bytes).about(output.display())?;

    let test = &archive.test;
    let (requests, size) = (count(entries, "request"), HumanBytes(bytes.len() as u64));
    say(format_args!(
        "Wrote {}: {requests}, {size}. The page is {}",
        escape(output.display()),
        escape(&test.url)
    ));
    let left_out = [
        (entries < test.exchanges.len(), "requests that failed"),
        (test.journals.iter().any(|it| !it.channels.is_empty()), "WebSocket messages"),
        (
            !test.storage.cookies.is_empty() || !test.storage.origins.is_empty(),
            "stored cookies and site data",
        ),
        (!test.steps.is_empty(), "steps"),
    ];
    let left_out: Vec<_> = left_out.into_iter().filter_map(|(has, what)| has.then_some(what)).collect();
    if !left_out.is_empty() {
        say(format_args!("Left out: {}.", left_out.join(", ")));
    }
    if test.secrets_replaced.is_none() {
        say("The test has its cookies, tokens and passwords, and so has the HAR.");
    }
    Ok(())
}
