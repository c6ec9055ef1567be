use layout_diff::{BoxState, Cause, CauseKind, Scope, StyleChange};
use proptest::prelude::*;
use pulldown_cmark::{Event, Options, Parser};
use webtest_format::{Check, Rect};
use webtest_results::{Finding, SnapshotResult, TestResult, Verdict};
use webtest_viewer::bug_report;

fn failure(name: &str, selector: &str, sentence: &str, value: &str) -> TestResult {
    let state = |height| {
        Some(BoxState { rect: Rect { x: 8.0, y: 16.5, width: 200.0, height }, ..BoxState::default() })
    };
    let cause = Cause {
        selector: selector.into(),
        within: vec![Scope::Frame(selector.into())],
        tag: "div".into(),
        kind: CauseKind::Resized,
        before: state(40.0),
        after: state(52.0),
        styles: vec![StyleChange { property: "padding".into(), before: "0px".into(), after: value.into() }],
        affected: 0,
        sentence: sentence.into(),
    };
    TestResult {
        name: name.into(),
        url: "https://example.org/".into(),
        verdict: Verdict::Fail,
        boxes: 1840,
        causes: vec![cause],
        ..TestResult::default()
    }
}

/// A failure that has this text in a finding, a hint and a snapshot.
fn with_findings(text: &str) -> TestResult {
    let finding = Finding {
        check: Check::Markup,
        sentence: format!("{text}."),
        label: text.into(),
        selector: Some(text.into()),
        within: Vec::new(),
        before: None,
        after: None,
        lines: vec![format!("+ {text}")],
    };
    let snapshot = SnapshotResult { name: text.into(), failure: Some(finding.sentence.clone()) };
    TestResult {
        snapshots: vec![snapshot; 2],
        findings: vec![finding.clone()],
        hints: vec![finding],
        ..failure(text, text, &format!("{text}."), text)
    }
}

/// Everything in a document but its text.
fn structure(markdown: &str) -> Vec<Event<'_>> {
    Parser::new_ext(markdown, Options::all())
        .filter(|it| !matches!(it, Event::Text(_) | Event::Code(_)))
        .collect()
}

#[test]
fn a_failure_reads_as_markdown() {
    let expected = "\
## Failed: `shop.webtest`

- Page: `https://example.org/`
- Boxes: 1,840, of which 0 masked
- Requests: 0 exact, 0 approximate, 0 missing

### What changed

- `#cart` grew by 12 px.
  - Element: frame `#cart` › `#cart`
  - Box: 200 × 40 at (8, 16.5) → 200 × 52 at (8, 16.5)
  - `padding`: `0px` → `6px`
";
    assert_eq!(bug_report(&failure("shop.webtest", "#cart", "`#cart` grew by 12 px.", "6px")), expected);
}

#[test]
fn findings_are_listed_under_their_check() {
    let expected = "### What the markup check found\n\n- nav.\n  - Element: `nav`\n  - `+ nav`\n";
    assert!(bug_report(&with_findings("nav")).contains(expected));
}

#[test]
fn a_long_list_says_how_much_it_leaves_out() {
    let test = TestResult { notes: vec!["A note.".into(); 25], ..TestResult::default() };
    assert!(bug_report(&test).ends_with("- A note.\n- and 15 others\n"));
}

#[test]
fn page_text_makes_no_mention_and_no_address() {
    let report = bug_report(&failure("a", "b", "It says @someone, http://a.example and www.b.example.", "c"));
    assert!(["@someone", "http://a", "www.b"].iter().all(|live| !report.contains(live)), "{report}");
}

proptest! {
    #[test]
    fn page_text_adds_no_markup(text in r"([`\\*_#<>|~$&!:+=^.() \n\r\t\[\]{}a1-]|<b>|\[a\]\(b\)|1\. |```){0,12}") {
        let hostile = bug_report(&with_findings(&text));
        let plain = bug_report(&with_findings("a"));
        prop_assert_eq!(structure(&hostile), structure(&plain), "{}", hostile);
    }
}
