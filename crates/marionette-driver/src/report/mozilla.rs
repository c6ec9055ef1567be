//! `--mozlog` and `--wptreport`, the formats that Mozilla's and Servo's tools read.

use std::{collections::BTreeSet, env::consts, io};

use serde::Serialize;
use serde_json::{Value, json};
use webtest_engine::Judgement;
use webtest_results::{Run, TestResult, Verdict};

use super::{Output, Reporter, now, words};
use crate::terminal::escape;

/// How a test ended. In both formats, a result with `expected` is an unexpected one.
#[derive(Serialize)]
struct Ending {
    test: String,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected: Option<&'static str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    known_intermittent: &'static [&'static str],
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

impl Ending {
    fn of(test: &TestResult) -> Self {
        let (status, expected) = match test.verdict {
            Verdict::Pass | Verdict::Flaky => ("PASS", None),
            Verdict::Skip => ("SKIP", None),
            Verdict::ExpectedFail => ("FAIL", None),
            Verdict::UnexpectedPass => ("PASS", Some("FAIL")),
            Verdict::Fail => ("FAIL", Some("PASS")),
            Verdict::Crash => ("CRASH", Some("PASS")),
            Verdict::Timeout => ("TIMEOUT", Some("PASS")),
            Verdict::Error => ("ERROR", Some("PASS")),
        };
        let known_intermittent: &[_] =
            if test.verdict == Verdict::Flaky { &["FAIL", "TIMEOUT"] } else { &[] };
        // Readers of these formats print the text as it is.
        let message = words::headline(test).map(escape);
        Self { test: escape(&test.name), status, expected, known_intermittent, message }
    }
}

/// A platform's name in `run_info`.
fn os(platform: &str) -> &str {
    match platform {
        "macos" => "mac",
        "windows" => "win",
        other => other,
    }
}

struct Mozlog {
    output: Output,
    running: BTreeSet<String>,
}

pub fn begin_mozlog(output: Output, _: &Run, names: &[&str]) -> io::Result<Box<dyn Reporter>> {
    let mut log = Mozlog { output, running: BTreeSet::new() };
    let names: Vec<_> = names.iter().map(escape).collect();
    let run_info = json!({"os": os(consts::OS), "processor": consts::ARCH});
    log.write("suite_start", json!({"name": "webtest", "tests": {"default": names}, "run_info": run_info}))?;
    Ok(Box::new(log))
}

impl Mozlog {
    fn write(&mut self, action: &str, mut fields: Value) -> io::Result<()> {
        fields["action"] = action.into();
        fields["time"] = now().into();
        fields["thread"] = "MainThread".into();
        fields["pid"] = std::process::id().into();
        fields["source"] = "webtest".into();
        self.output.json_line(&fields)
    }
}

impl Reporter for Mozlog {
    fn started(&mut self, name: &str) -> io::Result<()> {
        self.running.insert(name.into());
        self.write("test_start", json!({"test": escape(name)}))
    }

    fn finished(&mut self, judgement: &Judgement) -> io::Result<()> {
        self.running.remove(&judgement.result.name);
        self.write("test_end", json!(Ending::of(&judgement.result)))
    }

    fn end(mut self: Box<Self>, run: &Run) -> io::Result<()> {
        for name in std::mem::take(&mut self.running) {
            let cut = TestResult { name, message: Some("interrupted".into()), ..TestResult::default() };
            self.write("test_end", json!(Ending::of(&cut)))?;
        }
        if let Some(message) = words::unfinished(run) {
            self.write("log", json!({"level": "ERROR", "message": message}))?;
        }
        self.write("suite_end", json!({}))
    }
}

struct Wptreport(Output);

pub fn begin_wptreport(output: Output, _: &Run, _: &[&str]) -> io::Result<Box<dyn Reporter>> {
    Ok(Box::new(Wptreport(output)))
}

impl Reporter for Wptreport {
    fn end(mut self: Box<Self>, run: &Run) -> io::Result<()> {
        let milliseconds = |seconds: f64| (seconds * 1000.0) as u64;
        let result = |test: &TestResult| {
            let ending = Ending::of(test);
            let mut fields = json!(ending);
            fields["message"] = ending.message.into();
            fields["duration"] = milliseconds(test.seconds).into();
            fields["subsuite"] = "".into();
            fields["subtests"] = json!([]);
            fields
        };
        let run_info = run.tests.iter().find_map(|test| test.browser.as_ref()).map_or(json!({}), |browser| {
            json!({"product": browser.engine, "browser_version": browser.version, "os": os(&browser.platform)})
        });
        self.0.json_line(&json!({
            "run_info": run_info,
            "time_start": run.started_at,
            "time_end": run.started_at.saturating_add(milliseconds(run.seconds)),
            "subsuites": {},
            "results": run.tests.iter().map(result).collect::<Value>(),
        }))
    }
}
