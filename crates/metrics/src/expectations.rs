//! The names of the series that a dashboard expects.

use std::collections::BTreeSet;

use crate::export::Values;

const OPTIONAL: &str = "[optional]";
const NO_SUMMARIZE: &str = "[no-summarize-metrics]";

#[derive(Clone, Debug, Default)]
pub struct Expectations {
    pub values: Values,
    lines: Vec<Line>,
}

#[derive(Clone, Debug)]
struct Line {
    text: String,
    /// `None` for a comment, a blank line or the directive.
    name: Option<String>,
    is_optional: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("line {0}: {NO_SUMMARIZE} must come before every name")]
pub struct MisplacedDirective(usize);

impl Expectations {
    pub fn parse(text: &str) -> Result<Self, MisplacedDirective> {
        let (mut expectations, mut has_names) = (Self::default(), false);
        for (index, text) in text.lines().enumerate() {
            let line = text.trim();
            if line == NO_SUMMARIZE {
                if has_names {
                    return Err(MisplacedDirective(index + 1));
                }
                expectations.values = Values::Raw;
            }
            let is_name = !(line.is_empty() || line.starts_with('#') || line == NO_SUMMARIZE);
            let optional = line.strip_suffix(OPTIONAL);
            let name = is_name.then(|| optional.unwrap_or(line).trim_end().into());
            expectations.lines.push(Line { text: text.into(), name, is_optional: optional.is_some() });
            has_names |= is_name;
        }
        Ok(expectations)
    }

    /// `-` and each name that is missing, then `+` and each that is not expected. Empty if all is well.
    pub fn difference(&self, found: &BTreeSet<String>) -> Vec<String> {
        let missing = self.lines.iter().filter_map(|line| line.missing_from(found));
        let missing = missing.map(|name| format!("- {name}"));
        missing.chain(self.unexpected(found).map(|name| format!("+ {name}"))).collect()
    }

    /// The file, less the names that are missing, and with the new ones at its end.
    pub fn updated(&self, found: &BTreeSet<String>) -> String {
        let kept = self.lines.iter().filter(|line| line.missing_from(found).is_none());
        kept.map(|line| &line.text).chain(self.unexpected(found)).flat_map(|line| [line, "\n"]).collect()
    }

    fn unexpected<'a>(&'a self, found: &'a BTreeSet<String>) -> impl Iterator<Item = &'a String> {
        let listed: BTreeSet<_> = self.lines.iter().filter_map(|line| line.name.as_ref()).collect();
        found.iter().filter(move |name| !listed.contains(name))
    }
}

impl Line {
    fn missing_from(&self, found: &BTreeSet<String>) -> Option<&String> {
        self.name.as_ref().filter(|name| !self.is_optional && !found.contains(*name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "# Shop\n[no-summarize-metrics]\nkept\n\n# Not in Servo.\nrare [optional]\ngone\n";

    fn names(names: &[&str]) -> BTreeSet<String> {
        names.iter().map(|&name| name.into()).collect()
    }

    #[test]
    fn only_an_optional_name_may_be_missing() {
        let expected = Expectations::parse(&FILE.replace('\n', "\r\n")).unwrap();
        assert_eq!(expected.values, Values::Raw);
        assert!(expected.difference(&names(&["kept", "gone"])).is_empty());
        assert!(expected.difference(&names(&["kept", "gone", "rare"])).is_empty());
        assert_eq!(expected.difference(&names(&["kept", "new"])), ["- gone", "+ new"]);
    }

    #[test]
    fn an_update_keeps_comments_and_optional_marks() {
        let updated = Expectations::parse(FILE).unwrap().updated(&names(&["kept", "new"]));
        assert_eq!(updated, FILE.replace("gone", "new"));
    }

    #[test]
    fn the_directive_belongs_at_the_top() {
        let error = Expectations::parse("name\n[no-summarize-metrics]").unwrap_err();
        assert!(error.to_string().starts_with("line 2:"));
    }
}
