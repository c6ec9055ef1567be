//! The mouse and keyboard actions of a step, as WebDriver takes them.

use serde_json::{Value, json};
use webtest_format::Action;

/// The code points that WebDriver gives to keys with no character, by `KeyboardEvent.key`.
const NAMED_KEYS: &[(&str, char)] = &[
    ("Backspace", '\u{e003}'),
    ("Tab", '\u{e004}'),
    ("Enter", '\u{e006}'),
    ("Shift", '\u{e008}'),
    ("Control", '\u{e009}'),
    ("Alt", '\u{e00a}'),
    ("Escape", '\u{e00c}'),
    ("Space", ' '),
    ("PageUp", '\u{e00e}'),
    ("PageDown", '\u{e00f}'),
    ("End", '\u{e010}'),
    ("Home", '\u{e011}'),
    ("ArrowLeft", '\u{e012}'),
    ("ArrowUp", '\u{e013}'),
    ("ArrowRight", '\u{e014}'),
    ("ArrowDown", '\u{e015}'),
    ("Insert", '\u{e016}'),
    ("Delete", '\u{e017}'),
    ("Meta", '\u{e03d}'),
];

/// The actions that carry a step out at a point of the viewport, or `None` if the shim does it all.
pub fn actions(action: &Action, (x, y): (u32, u32)) -> Result<Option<Value>, String> {
    let mouse = |clicks| {
        let click = ["pointerDown", "pointerUp"].map(|kind| json!({"type": kind, "button": 0}));
        let mut actions =
            vec![json!({"type": "pointerMove", "origin": "viewport", "x": x, "y": y, "duration": 0})];
        actions.extend(std::iter::repeat_n(click, clicks).flatten());
        json!([{"type": "pointer", "id": "mouse", "parameters": {"pointerType": "mouse"}, "actions": actions}])
    };
    let keyboard = |chords: Vec<Vec<char>>| {
        let stroke = |kind, key| json!({"type": kind, "value": key});
        let strokes = chords.iter().flat_map(|chord| {
            let down = chord.iter().map(|key| stroke("keyDown", key));
            down.chain(chord.iter().rev().map(|key| stroke("keyUp", key)))
        });
        json!([{"type": "key", "id": "keyboard", "actions": Vec::from_iter(strokes)}])
    };
    Ok(Some(match action {
        Action::Hover { .. } => mouse(0),
        Action::Click { .. } => mouse(1),
        Action::DoubleClick { .. } => mouse(2),
        Action::Press { key } => keyboard(vec![chord(key)?]),
        // The shim has selected what the field holds.
        Action::Type { text, .. } if text.is_empty() => keyboard(vec![chord("Backspace")?]),
        Action::Type { text, .. } => {
            let enter = chord("Enter")?;
            keyboard(text.chars().map(|key| if key == '\n' { enter.clone() } else { vec![key] }).collect())
        }
        _ => return Ok(None),
    }))
}

/// The keys of a combination such as `Control+Enter`.
pub fn chord(keys: &str) -> Result<Vec<char>, String> {
    let mut rest = keys;
    let mut chord = Vec::new();
    while let Some((modifier, key)) = rest.split_once('+').filter(|(modifier, _)| !modifier.is_empty()) {
        chord.push(code_of(modifier)?);
        rest = key;
    }
    chord.push(code_of(rest)?);
    Ok(chord)
}

fn code_of(key: &str) -> Result<char, String> {
    let named = NAMED_KEYS.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|&(_, code)| code);
    let function = key.strip_prefix('F').and_then(|n| n.parse().ok()).filter(|n: &u32| (1..=12).contains(n));
    named.or(function.and_then(|n| char::from_u32(0xe030 + n))).or(key.parse().ok()).ok_or_else(|| {
        let names = Vec::from_iter(NAMED_KEYS.iter().map(|&(name, _)| name)).join(", ");
        format!("{key:?} is not a key: use one character, F1 to F12, or one of {names}")
    })
}
