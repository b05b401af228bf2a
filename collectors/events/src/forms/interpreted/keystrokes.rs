//! Terminal input, which ausearch prints as `"ls -l",<ret>`.

use crate::forms::bytes::split_once;
use crate::text::unsigned;

/// `None` if the text is not in that form.
pub fn reverse(mut text: &[u8]) -> Option<Vec<u8>> {
    let mut typed = Vec::new();
    loop {
        text = match text {
            [] => return Some(typed),
            [b',', rest @ ..] => rest,
            [b'"', rest @ ..] => literal(rest, &mut typed)?,
            [b'<', rest @ ..] => {
                let (name, rest) = split_once(rest, ">")?;
                typed.extend(key(name));
                rest
            }
            _ => return None,
        };
    }
}

fn literal<'a>(mut text: &'a [u8], typed: &mut Vec<u8>) -> Option<&'a [u8]> {
    loop {
        let byte;
        (byte, text) = match text {
            [] => return None,
            [b'"', rest @ ..] => return Some(rest),
            [b'\\', byte @ (b'\\' | b'"'), rest @ ..] => (*byte, rest),
            [b'\\', rest @ ..] => (unsigned(rest.get(..3)?, 8)?.try_into().ok()?, &rest[3..]),
            [byte, rest @ ..] => (*byte, rest),
        };
        typed.push(byte);
    }
}

/// Terminals differ in what they send for the other keys, so those keep their names.
fn key(name: &[u8]) -> Vec<u8> {
    match name {
        b"ret" => b"\r".into(),
        b"nl" => b"\n".into(),
        b"tab" => b"\t".into(),
        b"esc" => b"\x1b".into(),
        b"backspace" => b"\x7f".into(),
        b"up" => b"\x1b[A".into(),
        b"down" => b"\x1b[B".into(),
        b"right" => b"\x1b[C".into(),
        b"left" => b"\x1b[D".into(),
        [b'^', letter @ b'A'..=b'Z'] => vec![letter - b'@'],
        _ => [b"<", name, b">"].concat(),
    }
}
