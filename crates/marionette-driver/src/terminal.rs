//! Printing for people. Text from a page or a file goes through [`escape`].

use std::{
    fmt::Display,
    io::{self, Write},
};

use console::{StyledObject, style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use webtest_results::Verdict;

/// Spells out the characters that would steer a terminal or reorder its text.
pub fn escape(text: impl Display) -> String {
    let mut safe = String::new();
    for c in text.to_string().chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// Prints a line. Unlike `println!`, it carries on when the reader has gone away.
pub fn say(line: impl Display) {
    let _ = writeln!(io::stdout(), "{line}");
}

/// Prints a line on the standard error, in the place of a progress bar.
pub fn note(message: impl Display) {
    let mut errors = console::Term::stderr();
    if errors.is_term() {
        let _ = errors.clear_line();
    }
    let _ = writeln!(errors, "{}", escape(message));
}

pub fn error(message: impl Display) {
    let _ = writeln!(io::stderr(), "{} {}", style("error:").for_stderr().red().bold(), escape(message));
}

/// `word`, in the colour of `verdict`.
pub fn paint<T>(verdict: Verdict, word: T) -> StyledObject<T> {
    match verdict {
        Verdict::Pass => style(word).green(),
        Verdict::Flaky | Verdict::Skip | Verdict::ExpectedFail => style(word).yellow(),
        _ => style(word).red().bold(),
    }
}

/// "1 test", "2 tests", "3 boxes".
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('x') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// A bar on the standard error, if that is a terminal. Print inside its `suspend`.
pub fn progress(total: usize) -> ProgressBar {
    let look = ProgressStyle::with_template("{elapsed:>4} [{bar:24}] {pos}/{len} {wide_msg}");
    let bar = ProgressBar::new(total as u64)
        .with_style(look.expect("the template is valid").progress_chars("=> "))
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(std::time::Duration::from_millis(500));
    }
    bar
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn page_text_cannot_steer_the_terminal() {
        assert_eq!(escape("a\x1b[2J\r\nb\u{9b}\u{202e} é\\"), r"a\u{1b}[2J\r\nb\u{9b}\u{202e} é\");
    }
}
