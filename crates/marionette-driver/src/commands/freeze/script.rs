//! Reading a script of steps. `docs/steps.md` describes it.

use std::{collections::HashSet, env, path::Path};

use webtest_format::{Action, Size, Step};

use crate::{
    exit::{About, Failure},
    files,
};

/// How much virtual time a page gets to react to a step.
const REACTION_MS: u32 = 1000;
const MAX_WAIT_MS: u32 = 600_000;

const VERBS: &str = "click, double-click, hover, type, press, select, scroll, open, back, forward, reload, \
    viewport, wait, wait-for or snapshot";

pub fn read(path: &Path) -> Result<Vec<Step>, Failure> {
    parse(&files::read_text(path)?).about(path.display())
}

fn parse(script: &str) -> Result<Vec<Step>, String> {
    let (mut steps, mut names) = (Vec::new(), HashSet::new());
    let script = script.replace("\r\n", "\n");
    for (number, line) in (1..).zip(script.split(['\n', '\r']).map(str::trim)) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let step = step(line).map_err(|why| format!("line {number}: {why}"))?;
        if let Action::Snapshot { name } = &step.action
            && !names.insert(name.clone())
        {
            return Err(format!("line {number}: there is already a snapshot named {name:?}"));
        }
        steps.push(step);
    }
    match steps.last() {
        None => return Err("it holds no step".into()),
        Some(Step { action: Action::Snapshot { .. }, .. }) => {}
        Some(_) if names.contains("end") => return Err("the last steps lead to no snapshot".into()),
        Some(_) => steps.push(snapshot("end".into())),
    }
    Ok(steps)
}

fn step(line: &str) -> Result<Step, String> {
    let (verb, rest) = first_word(line);
    let verb = verb.to_lowercase();
    let needs = |what: &str| match rest {
        "" => Err(format!("`{verb}` needs {what}")),
        _ => Ok(quoted(rest).filter(|(_, after)| after.is_empty()).map_or(rest.into(), |(text, _)| text)),
    };
    let target = || needs("a CSS selector");
    let action = match verb.as_str() {
        "click" => Action::Click { target: target()? },
        "double-click" => Action::DoubleClick { target: target()? },
        "hover" => Action::Hover { target: target()? },
        "wait-for" => Action::WaitFor { target: target()? },
        "type" => {
            let (text, target) = text_and_target(rest, "into", "type \"text\" into SELECTOR")?;
            Action::Type { target, text, password: rest.starts_with('$') }
        }
        "select" => {
            let (option, target) = text_and_target(rest, "in", "select \"option\" in SELECTOR")?;
            Action::Select { target, option }
        }
        "press" => {
            let key = needs("a key")?;
            webtest_engine::chord(&key)?;
            Action::Press { key }
        }
        "scroll" => scroll(rest).ok_or("expected scroll Y or scroll X,Y, and then perhaps: in SELECTOR")?,
        "open" => Action::Open { url: needs("an address")? },
        "back" | "forward" | "reload" if !rest.is_empty() => {
            return Err(format!("nothing may follow `{verb}`"));
        }
        "back" => Action::Back,
        "forward" => Action::Forward,
        "reload" => Action::Reload,
        "viewport" => Action::Viewport { size: rest.parse()? },
        "wait" => return Ok(Step { action: Action::Wait, then_ms: milliseconds(rest)? }),
        "snapshot" => return Ok(snapshot(needs("a name")?)),
        _ => return Err(format!("a step starts with {VERBS}")),
    };
    Ok(Step { action, then_ms: REACTION_MS })
}

fn snapshot(name: String) -> Step {
    Step { action: Action::Snapshot { name }, then_ms: 0 }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// The string that `text` starts with, and what follows. In straight double quotes it has JSON's escapes.
fn quoted(text: &str) -> Option<(String, &str)> {
    let mut strings = serde_json::Deserializer::from_str(text).into_iter();
    if let Some(Ok(string)) = strings.next() {
        return Some((string, text[strings.byte_offset()..].trim_start()));
    }
    [('\'', '\''), ('“', '”'), ('‘', '’')].into_iter().find_map(|(open, close)| {
        let (string, after) = text.strip_prefix(open)?.split_once(close)?;
        Some((string.into(), after.trim_start()))
    })
}

fn text_and_target(rest: &str, preposition: &str, form: &str) -> Result<(String, String), String> {
    let expected = || format!("expected {form}");
    let (text, after) = match rest.strip_prefix('$').map(first_word) {
        Some((name, after)) => (env::var(name).map_err(|why| format!("${name}: {why}"))?, after),
        None => quoted(rest).ok_or_else(expected)?,
    };
    Ok((text, target_after(preposition, after).ok_or_else(expected)?))
}

fn target_after(preposition: &str, text: &str) -> Option<String> {
    let (word, target) = first_word(text);
    (word.eq_ignore_ascii_case(preposition) && !target.is_empty()).then(|| target.into())
}

fn scroll(rest: &str) -> Option<Action> {
    let (position, after) = rest.split_at(rest.find(char::is_alphabetic).unwrap_or(rest.len()));
    let (x, y) = position.split_once(',').unwrap_or(("0", position));
    let target = if after.is_empty() { None } else { Some(target_after("in", after)?) };
    let pixels = |text: &str| text.trim().parse().ok().filter(|it: &f32| it.is_finite());
    Some(Action::Scroll { target, x: pixels(x)?, y: pixels(y)? })
}

fn milliseconds(text: &str) -> Result<u32, String> {
    let (number, scale) = match text.strip_suffix("ms") {
        Some(number) => (number, 1.0),
        None => text.strip_suffix('s').map_or((text, 1.0), |number| (number, 1000.0)),
    };
    let ms = number.trim().parse::<f64>().ok().map(|number| number * scale);
    let ms = ms.filter(|ms| (0.0..=f64::from(MAX_WAIT_MS)).contains(ms));
    ms.map(|ms| ms as u32)
        .ok_or(format!("expected a time of up to {} s, such as 500ms or 2s", MAX_WAIT_MS / 1000))
}

/// Makes each snapshot one for each size. A page with no steps is loaded anew at each, as a visitor's would be.
pub fn at_sizes(steps: Vec<Step>, sizes: &[Size]) -> Vec<Step> {
    let [first, others @ ..] = sizes else { return steps };
    let act = |action| Step { action, then_ms: REACTION_MS };
    let resize = |&size| act(Action::Viewport { size });
    if others.is_empty() {
        return steps;
    }
    if steps.is_empty() {
        let reloads =
            others.iter().flat_map(|size| [resize(size), act(Action::Reload), snapshot(size.to_string())]);
        return [snapshot(first.to_string())].into_iter().chain(reloads).collect();
    }
    let mut sized = Vec::new();
    for step in steps {
        let Action::Snapshot { name } = &step.action else {
            sized.push(step);
            continue;
        };
        sized.push(snapshot(format!("{name} at {first}")));
        sized.extend(others.iter().flat_map(|size| [resize(size), snapshot(format!("{name} at {size}"))]));
        sized.push(resize(first));
    }
    sized.pop();
    sized
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(steps: &[Step]) -> Vec<String> {
        steps.iter().map(|step| step.action.to_string()).collect()
    }

    #[test]
    fn a_script_reads_as_people_type_it() {
        let clean = parse("type \"a b\" into p > input\nscroll 0,40 in #list\nwait 1500\nclick #go").unwrap();
        let typed = "# Sign in\r\n  Type\t“a b”  INTO p > input \r\n\r\nscroll 40 in #list\rwait 1.5 s\nclick '#go'\n";
        assert_eq!(parse(typed).unwrap(), clean);
        assert_eq!(
            said(&clean),
            ["type into p > input", "scroll 0,40 in #list", "wait", "click #go", "snapshot end"]
        );
        assert_eq!(clean[2].then_ms, 1500);
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (script, why) in [
            ("\nclik a", "line 2: a step starts with click,"),
            ("click", "line 1: `click` needs a CSS selector"),
            ("type hello into input", "line 1: expected type \"text\" into SELECTOR"),
            ("press Return", "line 1: \"Return\" is not a key"),
            ("wait soon", "line 1: expected a time"),
            ("snapshot a\nsnapshot a", "line 2: there is already a snapshot named \"a\""),
            ("# nothing", "it holds no step"),
        ] {
            let error = parse(script).unwrap_err();
            assert!(error.starts_with(why), "{error}");
        }
    }

    #[test]
    fn each_size_gets_each_snapshot() {
        let sizes = ["800x600", "320x480"].map(|size| size.parse().unwrap());
        assert_eq!(
            said(&at_sizes(Vec::new(), &sizes)),
            ["snapshot 800x600", "viewport 320x480", "reload", "snapshot 320x480"]
        );
        assert_eq!(
            said(&at_sizes(parse("snapshot a\nclick p").unwrap(), &sizes))[..5],
            [
                "snapshot a at 800x600",
                "viewport 320x480",
                "snapshot a at 320x480",
                "viewport 800x600",
                "click p"
            ]
        );
    }
}
