//! A test's result as Markdown, to paste into a bug tracker.

use layout_diff::{BoxState, Cause, Scope};
use webtest_results::{Finding, TestResult};

use crate::words;

/// The most that the report lists of anything.
const LISTED: usize = 10;
/// An invisible character, for breaking up markup that has no escape.
const JOINER: char = '\u{2060}';

/// Describes a result. Text from the page cannot become a link, an image, HTML or a mention.
pub fn bug_report(test: &TestResult) -> String {
    let mut lines = vec![format!("## {}: {}", words::verdict(test.verdict), code(&test.name)), String::new()];
    let facts = [
        ("Page", Some(code(&test.url))),
        ("Browser", test.browser.as_ref().map(|it| text(&words::browser(it)))),
        ("Baseline", test.baseline.as_ref().map(|it| text(&words::baseline(it)))),
        ("Boxes", Some(format!("{}, of which {} masked", words::number(test.boxes), test.unstable))),
        ("Checks", words::checks(test)),
        ("Agreement", test.agreement.map(words::agreement)),
        ("Requests", Some(words::requests(&test.requests))),
        ("Message", test.message.as_deref().map(sentence)),
    ];
    lines.extend(facts.into_iter().filter_map(|(name, value)| Some(format!("- {name}: {}", value?))));

    let missing = test.requests.inexact.iter().filter(|request| request.answered_by.is_none());
    let missing = missing.map(|request| code(&format!("{} {}", request.method, request.url)));
    let snapshots = test.snapshots.iter().filter(|_| test.snapshots.len() > 1);
    let snapshots = snapshots
        .map(|it| format!("{}: {}", code(&it.name), it.failure.as_deref().map_or("passed".into(), sentence)));
    lines.extend(section("Snapshots", snapshots));
    lines.extend(section("What changed", test.causes.iter().map(cause)));
    for findings in test.findings.chunk_by(|a, b| a.check == b.check) {
        lines.extend(section(
            &format!("What the {} check found", findings[0].check),
            findings.iter().map(finding),
        ));
    }
    lines.extend(section("New errors in the console", test.hints.iter().map(finding)));
    lines.extend(section("Missing requests", missing));
    lines.extend(section("Ignored", test.ignored.iter().map(|selector| code(selector))));
    lines.extend(section("Notes", test.notes.iter().map(|note| sentence(note))));
    lines.join("\n") + "\n"
}

fn section(title: &str, mut items: impl Iterator<Item = String>) -> Option<String> {
    let list: String = items.by_ref().take(LISTED).map(|item| format!("\n- {item}")).collect();
    let rest = match items.count() {
        0 => String::new(),
        more => format!("\n- and {}", words::count(more, "other", "others")),
    };
    (!list.is_empty()).then(|| format!("\n### {title}\n{list}{rest}"))
}

fn element(within: &[Scope], selector: &str) -> String {
    let scopes = words::scopes(within).map(|(what, selector)| format!("{what} {} › ", code(selector)));
    format!("Element: {}{}", String::from_iter(scopes), code(selector))
}

fn finding(finding: &Finding) -> String {
    let element = finding.selector.as_ref().map(|selector| element(&finding.within, selector));
    let lines = finding.lines.iter().take(LISTED).map(|line| code(line));
    Vec::from_iter([sentence(&finding.sentence)].into_iter().chain(element).chain(lines)).join("\n  - ")
}

fn cause(cause: &Cause) -> String {
    let mut lines = vec![
        sentence(&cause.sentence),
        element(&cause.within, &cause.selector),
        format!("Box: {} → {}", place(cause.before.as_ref()), place(cause.after.as_ref())),
    ];
    let styles = cause.styles.iter().take(LISTED);
    lines.extend(
        styles.map(|it| format!("{}: {} → {}", code(&it.property), code(&it.before), code(&it.after))),
    );
    lines.join("\n  - ")
}

fn place(state: Option<&BoxState>) -> String {
    state.map_or("none".into(), |BoxState { rect, .. }| {
        let [x, y, width, height] = [rect.x, rect.y, rect.width, rect.height].map(words::length);
        format!("{width} × {height} at ({x}, {y})")
    })
}

fn sentence(sentence: &str) -> String {
    // Two code spans that touched would join their fences, so a space parts them.
    let mut markdown = String::new();
    let mut after_code = false;
    for (span, is_code) in words::spans(sentence) {
        if is_code && after_code {
            markdown.push(' ');
        }
        markdown += &if is_code { code(span) } else { text(span) };
        after_code = is_code;
    }
    // A sentence starts a line, where spaces, numbers and signs could open a block.
    let is_safe = markdown.starts_with(|c: char| c.is_alphabetic() || c == '`');
    if is_safe { markdown } else { format!("{JOINER}{markdown}") }
}

fn on_one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A code span, fenced by more backticks than it holds in a row.
fn code(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let padding = if longest > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{}{padding}{fence}", on_one_line(text))
}

fn text(text: &str) -> String {
    let mut escaped = String::new();
    for c in on_one_line(text).chars() {
        if r"\`*_[]<>&|~^#$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    // Trackers find mentions and addresses after escapes are undone.
    (escaped.replace('@', &format!("@{JOINER}")))
        .replace("://", &format!(":{JOINER}//"))
        .replace("www.", &format!("www{JOINER}."))
}
