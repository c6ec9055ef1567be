//! `webtest freeze`.

mod listing;
mod page;
mod pages;
mod script;

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf, is_separator},
    sync::Arc,
};

use url::Url;
use webtest_engine::{BrowserOptions, FreezeOptions, Upstream, find_browser};
use webtest_format::Size;

use self::{listing::Listing, page::Page};
use crate::{
    exit::{About, Failure, Status},
    files::has_extension,
    jobs::{self, Jobs},
    options::BrowserArgs,
    suite::manifest::Seconds,
    terminal::{self, count, escape, say},
};

/// Record pages, with their traffic and layout, as .webtest files
///
/// Each page is checked by replaying it. If it does not come back, is blank or is an HTTP error, the
/// file is kept and the exit status is 1.
#[derive(clap::Args)]
pub struct Args {
    /// The pages to freeze
    #[arg(value_name = "URL", required_unless_present = "list")]
    urls: Vec<String>,
    /// A file with one URL on each line
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
    /// The file to write, or for several pages a folder, which also gets a manifest [default: this folder]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// The size of the page's window, in CSS pixels; repeat it for a snapshot at each size
    #[arg(long, value_name = "WxH", default_values_t = [FreezeOptions::default().viewport])]
    viewport: Vec<Size>,
    /// Click, type and take snapshots as this script says, once the page has loaded
    #[arg(long, value_name = "FILE")]
    steps: Option<PathBuf>,
    /// Reach the pages through this proxy [default: from HTTP_PROXY, HTTPS_PROXY and NO_PROXY]
    #[arg(long, value_name = "URL")]
    proxy: Option<Upstream>,
    /// Accept any certificate, as a development site may need
    #[arg(long)]
    insecure: bool,
    /// Leave matching elements out of every comparison (repeatable)
    #[arg(long, value_name = "SELECTOR")]
    ignore: Vec<String>,
    /// Measure the page only once a matching element is shown
    #[arg(long, value_name = "SELECTOR")]
    wait_for: Option<String>,
    /// Leave cookies, tokens and passwords in the file
    #[arg(long)]
    keep_secrets: bool,
    /// Give up on a page after this long
    #[arg(long, value_name = "SECONDS", default_value_t = Seconds::from(FreezeOptions::default().timeout))]
    timeout: Seconds,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    browser: BrowserArgs,
}

pub async fn run(args: Args) -> Result<Status, Failure> {
    let (urls, mut status) = args.urls()?;
    if urls.is_empty() {
        return Ok(status);
    }
    let browser = BrowserOptions { insecure: args.insecure, ..args.browser.options() };
    find_browser(browser.program.as_deref()).map_err(Failure::new)?;
    let options = Arc::new(args.options()?);
    let folder = args.folder()?;
    let mut listing = folder.map(Listing::open).transpose()?;
    let path = |url: &Url| match (folder, &args.output) {
        (None, Some(file)) => file.clone(),
        _ => folder.unwrap_or(Path::new("")).join(pages::file_name(url)),
    };
    check_writable(&path(&urls[0]))?;
    let page = |(position, url)| Page { position, path: path(&url), url, options: options.clone() };
    let tasks: Vec<_> = urls.into_iter().enumerate().map(page).collect();

    let (total, mut saved) = (tasks.len(), 0);
    let progress = terminal::progress(total);
    jobs::perform_all(tasks, &args.jobs, &browser, |(page, outcome)| {
        progress.inc(1);
        progress.suspend(|| match outcome {
            Ok(file) => {
                say(file.text);
                saved += 1;
                let listed = listing.as_mut().map(|it| it.add(page.position, &pages::file_name(&page.url)));
                status = status.max(listed.and_then(Result::err).map_or(file.status, Failure::report));
            }
            Err((failed, failure)) => status = status.max(failed).max(failure.report()),
        });
    })
    .await;
    drop(progress);

    if saved > 0 {
        if let Some(listing) = listing {
            say(format!(
                "\n{saved} of {} saved, and listed in {}",
                count(total, "page"),
                escape(listing.path.display())
            ));
        }
        say(sharing_advice(args.keep_secrets));
    }
    Ok(status)
}

pub fn sharing_advice(keep_secrets: bool) -> &'static str {
    match keep_secrets {
        true => {
            "Cookies, tokens and passwords were kept: share the result only with people who may use them."
        }
        false => {
            "Credentials are replaced, but what a page shows is still in its file. Look before you share it."
        }
    }
}

impl Args {
    /// Each valid address once. The others are reported, and show in the status.
    fn urls(&self) -> Result<(Vec<Url>, Status), Failure> {
        let mut given: Vec<_> = self.urls.iter().map(|text| pages::from_argument(text)).collect();
        if let Some(list) = &self.list {
            given.extend(pages::from_list(list)?);
            if given.is_empty() {
                return Err("it holds no URL").about(list.display());
            }
        }
        let (mut seen, mut status) = (HashSet::new(), Status::Success);
        let valid = given.into_iter().filter_map(|url| url.map_err(|failure| status = failure.report()).ok());
        Ok((valid.filter(|url| seen.insert(url.clone())).collect(), status))
    }

    fn options(&self) -> Result<FreezeOptions, Failure> {
        let steps = self.steps.as_deref().map(script::read).transpose()?.unwrap_or_default();
        let mut seen = HashSet::new();
        let sizes =
            Vec::from_iter(self.viewport.iter().copied().filter(|size| seen.insert(size.to_string())));
        Ok(FreezeOptions {
            viewport: sizes[0],
            steps: script::at_sizes(steps, &sizes),
            upstream: self.proxy.clone().map_or_else(Upstream::from_env, Ok).map_err(Failure::new)?,
            ignore: self.ignore.clone(),
            wait_for: self.wait_for.clone(),
            keep_secrets: self.keep_secrets,
            timeout: self.timeout.into(),
        })
    }

    /// The folder that gets the files and a manifest, or `None` for one page in one file.
    fn folder(&self) -> Result<Option<&Path>, Failure> {
        let is_many = self.list.is_some() || self.urls.len() > 1;
        match self.output.as_deref() {
            None => Ok(is_many.then_some(Path::new(""))),
            Some(path) if path.is_dir() || path.to_string_lossy().ends_with(is_separator) => Ok(Some(path)),
            Some(_) if !is_many => Ok(None),
            Some(path) if path.exists() || has_extension(path, "webtest") => {
                Err("several pages need a folder, not a file").about(path.display())
            }
            Some(path) => Ok(Some(path)),
        }
    }
}

/// Fails before any page is recorded if its file could not be saved.
pub fn check_writable(path: &Path) -> Result<(), Failure> {
    if path.exists() && !path.is_file() {
        return Err("a test can be saved only as a regular file").about(path.display());
    }
    let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).map(drop).about(folder.display())
}
