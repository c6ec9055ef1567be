//! Wording that the UI and the bug report share.

use layout_diff::Scope;
use webtest_format::{Browser, Check, Source};
use webtest_results::{BaselineUsed, Requests, TestResult, Verdict};

pub fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "Passed",
        Verdict::Flaky => "Flaky",
        Verdict::Skip => "Skipped",
        Verdict::ExpectedFail => "Expected failure",
        Verdict::Fail => "Failed",
        Verdict::UnexpectedPass => "Unexpected pass",
        Verdict::Crash => "Crashed",
        Verdict::Timeout => "Timed out",
        Verdict::Error => "Error",
    }
}

/// Such as "12,345".
pub fn number(number: usize) -> String {
    let mut text = number.to_string();
    for at in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(at, ',');
    }
    text
}

/// Such as "1 box" and "1,200 boxes".
pub fn count(how_many: usize, one: &str, many: &str) -> String {
    format!("{} {}", number(how_many), if how_many == 1 { one } else { many })
}

/// A length to two decimals at most.
pub fn length(pixels: f32) -> String {
    // Adding zero drops the sign of a negative zero.
    ((f64::from(pixels) * 100.0).round() / 100.0 + 0.0).to_string()
}

pub fn browser(browser: &Browser) -> String {
    format!("{} {} on {}", browser.engine, browser.version, browser.platform)
}

pub fn baseline(baseline: &BaselineUsed) -> String {
    let source = match baseline.source {
        Source::Live => "live (unverified)",
        Source::Replayed => "replayed",
    };
    format!("{}, {source}", browser(&baseline.browser))
}

pub fn requests(Requests { exact, approximate, missing, .. }: &Requests) -> String {
    format!("{} exact, {} approximate, {} missing", number(*exact), number(*approximate), number(*missing))
}

/// The checks that decided, unless that was `layout` alone.
pub fn checks(test: &TestResult) -> Option<String> {
    let names = Vec::from_iter(test.checks.iter().map(|check| check.name()));
    test.checks.iter().any(|&check| check != Check::Layout).then(|| names.join(", "))
}

/// Rounded down, so that only all boxes make 100%.
pub fn agreement(share: f64) -> String {
    format!("{:.1}% of boxes", (share * 1000.0).floor() / 10.0)
}

/// The frames and shadow roots around a cause, outermost first, as what each is and its selector.
pub fn scopes(within: &[Scope]) -> impl Iterator<Item = (&'static str, &str)> {
    within.iter().map(|scope| match scope {
        Scope::Frame(selector) => ("frame", selector.as_str()),
        Scope::Shadow(selector) => ("shadow root of", selector.as_str()),
    })
}

/// The parts of a sentence, each with whether it stood between backticks.
pub fn spans(sentence: &str) -> impl Iterator<Item = (&str, bool)> {
    sentence.split('`').zip([false, true].into_iter().cycle()).filter(|(text, _)| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_grouped_by_thousands() {
        assert_eq!(
            [0, 999, 1000, 123_456, 1_234_567].map(number),
            ["0", "999", "1,000", "123,456", "1,234,567"]
        );
    }

    #[test]
    fn lengths_drop_needless_digits() {
        assert_eq!([8.0, 33.333, -0.001, 299_999.5].map(length), ["8", "33.33", "0", "299999.5"]);
    }
}
