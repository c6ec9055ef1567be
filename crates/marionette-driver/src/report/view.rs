//! The terminal: a line for each test as it ends, then what needs a look, in the order of the suite.

use std::{collections::HashMap, fmt::Display};

use console::{Term, style};
use indicatif::ProgressBar;
use webtest_results::{Run, TestResult, Verdict};

use super::words;
use crate::terminal::{self, count, escape, paint};

/// How many tests are named as examples of a shared cause.
const EXAMPLES: usize = 3;

pub struct View {
    out: Term,
    progress: ProgressBar,
    running: Vec<String>,
    /// The first test that had each error, so that a browser that does not start is explained once.
    errors: HashMap<String, String>,
}

impl View {
    pub fn new(planned: usize, on_stderr: bool) -> Self {
        let out = if on_stderr { Term::stderr() } else { Term::stdout() };
        Self { out, progress: terminal::progress(planned), running: Vec::new(), errors: HashMap::new() }
    }

    /// Lets `print` write without garbling the progress bar.
    pub fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        self.progress.suspend(print)
    }

    pub fn started(&mut self, name: String) {
        self.running.push(name);
        self.progress.set_message(escape(self.running.join(", ")));
    }

    pub fn finished(&mut self, test: &TestResult) {
        self.running.retain(|name| *name != test.name);
        self.progress.inc(1);
        let caveats: String = words::caveats(test).map(|caveat| format!(", {caveat}")).collect();
        let facts = style(format!("({:.1} s{caveats})", test.seconds)).dim();
        self.say(format!("{} {facts}", title(test)));
        let Some(message) = &test.message else { return };
        match self.errors.get(message) {
            Some(first) if test.verdict == Verdict::Error => self.detail(format!("as for {first}")),
            _ => self.detail(message),
        }
        if test.verdict == Verdict::Error {
            self.errors.entry(message.clone()).or_insert_with(|| test.name.clone());
        }
    }

    pub fn end(self, run: &Run) {
        self.progress.finish_and_clear();
        for test in run.tests.iter().filter(|test| needs_a_look(test)) {
            self.say(format!("\n{}", title(test)));
            test.message.iter().cloned().chain(words::details(test)).for_each(|line| self.detail(line));
        }
        self.shared_causes(run);
        let tally = Verdict::ALL.iter().filter_map(|&verdict| match run.count(verdict) {
            0 => None,
            tests => Some(paint(verdict, format!("{tests} {verdict}")).to_string()),
        });
        let tally: Vec<_> = tally.collect();
        let tally = if tally.is_empty() { "nothing judged".into() } else { tally.join(", ") };
        self.say(format!("\n{} in {:.1} s: {tally}", count(run.tests.len(), "test"), run.seconds));
        if let Some(cut) = words::unfinished(run) {
            self.say(paint(Verdict::Error, cut));
        } else if run.count(Verdict::Skip) == run.tests.len() {
            self.say(paint(Verdict::Error, "No test was judged."));
        }
    }

    fn shared_causes(&self, run: &Run) {
        let groups = run.shared_causes();
        if !groups.is_empty() {
            self.say(format!("\n{}", style("Shared causes").bold()));
        }
        for group in groups {
            let names: Vec<_> =
                group.tests.iter().take(EXAMPLES).map(|&test| &*run.tests[test].name).collect();
            let more = if group.tests.len() > EXAMPLES { ", …" } else { "" };
            self.detail(format!("{} pages: {} ({}{more})", group.tests.len(), group.label, names.join(", ")));
        }
    }

    fn detail(&self, line: impl Display) {
        self.say(format!("    {}", escape(line)));
    }

    fn say(&self, line: impl Display) {
        let _ = self.aside(|| self.out.write_line(&line.to_string()));
    }
}

fn title(test: &TestResult) -> String {
    format!("{:7} {}", paint(test.verdict, test.verdict.to_string()), escape(&test.name))
}

fn needs_a_look(test: &TestResult) -> bool {
    match test.verdict {
        Verdict::Pass | Verdict::Skip | Verdict::ExpectedFail => false,
        // The message of an error has been shown.
        Verdict::Error => words::details(test).next().is_some(),
        _ => true,
    }
}
