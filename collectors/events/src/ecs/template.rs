//! Fills in the sentences of the [meaning](super::meaning) tables.
//!
//! | syntax | gives |
//! |---|---|
//! | `<opened\|failed to open>` | the second if the event failed, else the first |
//! | `{name}`, `{name/other}` | the first of these that has a value |
//! | `{name/'a file}` | the words after the quote, if the name has no value |
//! | `[ from {origin}]` | nothing, unless every name inside has a value |

/// Values are cut here, since a sentence is a summary and the fields hold the rest.
const LONGEST_VALUE: usize = 200;

/// Values are never read as syntax.
pub(super) fn fill(template: &str, failed: bool, look_up: &dyn Fn(&str) -> Option<String>) -> String {
    let mut chosen = String::new();
    for (literal, choice) in pieces(template, '<', '>') {
        let (success, failure) = choice.split_once('|').unwrap_or_default();
        chosen.extend([literal, if failed { failure } else { success }]);
    }
    let mut sentence = String::new();
    for (required, optional) in pieces(&chosen, '[', ']') {
        sentence.push_str(&substitute(required, look_up).0);
        if let (text, true) = substitute(optional, look_up) {
            sentence.push_str(&text);
        }
    }
    sentence
}

/// The text, and whether every name had a value.
fn substitute(template: &str, look_up: &dyn Fn(&str) -> Option<String>) -> (String, bool) {
    let (mut text, mut is_complete) = (String::new(), true);
    for (literal, names) in pieces(template, '{', '}') {
        text.push_str(literal);
        if names.is_empty() {
            continue;
        }
        match names
            .split('/')
            .find_map(|name| name.strip_prefix('\'').map(Into::into).or_else(|| look_up(name)))
        {
            Some(value) => match value.char_indices().nth(LONGEST_VALUE) {
                Some((end, _)) => text.extend([&value[..end], "…"]),
                None => text.push_str(&value),
            },
            None => {
                text.push_str("(not logged)");
                is_complete = false;
            }
        }
    }
    (text, is_complete)
}

/// Each stretch of plain text, with what the brackets after it hold.
fn pieces(template: &str, open: char, close: char) -> impl Iterator<Item = (&str, &str)> {
    template.split(close).map(move |piece| piece.split_once(open).unwrap_or((piece, "")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn look_up(name: &str) -> Option<String> {
        match name {
            "who" => Some("[{who}] <a|b>".into()),
            "long" => Some("é".repeat(300)),
            _ => None,
        }
    }

    #[test]
    fn choices_and_optional_parts_are_resolved() {
        let template = "<did|failed>[ by {none/who}][ to {who} at {none}] {none}";
        assert_eq!(fill(template, false, &look_up), "did by [{who}] <a|b> (not logged)");
        assert!(fill(template, true, &look_up).starts_with("failed by"));
    }

    #[test]
    fn a_long_value_is_cut() {
        assert_eq!(fill("{long}", false, &look_up), "é".repeat(LONGEST_VALUE) + "…");
    }
}
