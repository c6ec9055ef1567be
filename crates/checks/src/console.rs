//! `console`: what the page logged, threw, or was refused.
//!
//! A key is a kind, a colon and a message without what the engine has worded, which the remark has too. The value
//! is how many different remarks there were, so that a second `TypeError` in one script counts.

use webtest_format::{Check, Fact};
use webtest_results::Finding;

use crate::{Change, Description, Difference, Unit, code, keyed};

pub const UNIT: Unit = Unit { refine, differences: keyed::differences, describe };

const NEW_ERROR: &str = "A new ";

/// The kinds that tell of something gone wrong, and their names in a sentence.
const ERRORS: [(&str, &str); 6] = [
    ("uncaught", "uncaught error"),
    ("rejection", "unhandled rejection"),
    ("csp", "violation of the content security policy"),
    ("request", "failed request, for CORS or the network"),
    ("load", "failed load"),
    ("error", "logged error"),
];

/// Whether a finding is an error that the baseline does not have.
pub fn is_error(finding: &Finding) -> bool {
    finding.check == Check::Console && finding.sentence.starts_with(NEW_ERROR)
}

fn refine(facts: Vec<Fact>) -> Vec<Fact> {
    let quieted = facts.into_iter().map(|it| Fact { key: quiet(&it.key), remark: quiet(&it.remark), ..it });
    let merged = keyed::merge(quieted, |first, other| {
        if first.remark.lines().all(|line| line != other.remark) {
            first.remark.extend(["\n", &other.remark]);
        }
    });
    merged.into_iter().map(|it| Fact { value: it.remark.lines().count().to_string(), ..it }).collect()
}

/// One line, without stack frames, and with no position, query or random part in an address.
fn quiet(message: &str) -> String {
    let is_frame = |line: &&str| {
        let has_position = without_position(line.trim_end_matches(')')).len() + 1 < line.len();
        has_position && (line.contains('@') || line.trim_start().starts_with("at "))
    };
    let mut lines = message.lines();
    let lines = lines.next().into_iter().chain(lines.filter(|line| !is_frame(line)));
    let words = lines.flat_map(str::split_whitespace).map(|word| match word.find("blob:") {
        Some(at) => &word[..at + "blob:".len()],
        None if word.contains("://") => without_position(word.split(['?', '#', ')']).next().unwrap_or(word)),
        None => word,
    });
    Vec::from_iter(words).join(" ")
}

/// Takes `:line:column` off the end.
fn without_position(text: &str) -> &str {
    fn without_number(text: &str) -> Option<&str> {
        text.rsplit_once(':').filter(|(_, number)| number.parse::<u32>().is_ok()).map(|(rest, _)| rest)
    }
    without_number(text).and_then(without_number).unwrap_or(text)
}

fn describe(difference: &Difference, before: &[Fact], after: &[Fact]) -> Description {
    let only_in = |fact: &'_ Fact, other: &Fact| {
        let known = Vec::from_iter(other.remark.lines());
        fact.remark.lines().find(|line| !known.contains(line)).unwrap_or_default().to_owned()
    };
    let nothing = Fact::default();
    let (fact, other, is_new) = match difference.facts(before, after) {
        Change::Came(new) => (new, &nothing, true),
        Change::Went(old) => (old, &nothing, false),
        Change::Changed(old, new) if old.remark.lines().count() < new.remark.lines().count() => {
            (new, old, true)
        }
        Change::Changed(old, new) => (old, new, false),
    };
    let (kind, gist) = fact.key.split_once(':').unwrap_or_default();
    let error = ERRORS.iter().find(|(name, _)| *name == kind).map(|(_, phrase)| *phrase);
    let message = code(&only_in(fact, other));
    let (rank, sentence) = match (error, is_new) {
        (Some(error), true) => (0, format!("{NEW_ERROR}{error}: {message}.")),
        (None, true) => (1, format!("The page now logs {message}.")),
        (None, false) => (2, format!("The page no longer logs {message}.")),
        (Some(error), false) => (3, format!("The baseline's {error} is gone: {message}.")),
    };
    let label =
        format!("{} {}", code(gist.trim()), if is_new { "is in the console" } else { "left the console" });
    Description { label, sentence, lines: Vec::new(), rank }
}
