//! Follows JSON byte by byte, to find where documents begin and end without building them.
//!
//! A document is an object at the top, or an element of a list. A list is an array at the top, or the
//! `hits.hits` array of an Elasticsearch response. The grammar is checked, so that text which only looks
//! like JSON cannot swallow the log lines after it.

use crate::limits::MAX_JSON_NESTING;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Event {
    Nothing,
    /// This byte is a document's first.
    DocumentBegins,
    /// This byte is a document's last.
    DocumentEnds,
    /// What began like a document is only the envelope of a search response.
    EnvelopeOpens,
    Invalid,
    TooDeep,
}

#[derive(Clone, Copy, PartialEq, Default)]
enum Expecting {
    #[default]
    Value,
    Key,
    Colon,
    CommaOrClose,
    RestOfString {
        is_key: bool,
        escaped: bool,
    },
    RestOfWord,
}

#[derive(Clone, Copy, PartialEq)]
enum Open {
    /// `hits`: the object is the value of a key of that name. `source`: it lies within a `_source`.
    Object {
        hits: bool,
        source: bool,
    },
    Array {
        source: bool,
    },
    List,
}

#[derive(Default)]
pub(super) struct Scanner {
    open: Vec<Open>,
    expecting: Expecting,
    /// The start of the latest key, enough to know the two that matter.
    key: Vec<u8>,
    /// How many values were open when the current document began.
    document_depth: Option<usize>,
}

/// Whether `text` starts like a document or a list of them, unlike `[  12.5] audit:` or `{braces}`.
pub(super) fn opens_json(text: &[u8]) -> bool {
    let mut significant = text.iter().filter(|byte| !byte.is_ascii_whitespace());
    let first = text.iter().find(|&&byte| byte != b' ' && byte != b'\t');
    matches!(first, Some(b'{' | b'['))
        && matches!(
            [(); 3].map(|()| significant.next()),
            [Some(b'{'), Some(b'"'), _] | [Some(b'['), Some(b'{'), Some(b'"')]
        )
}

impl Scanner {
    /// Whether the value at the top has closed, or has yet to open.
    pub fn is_at_top(&self) -> bool {
        self.open.is_empty()
    }

    pub fn is_in_document(&self) -> bool {
        self.document_depth.is_some()
    }

    #[inline]
    pub fn step(&mut self, byte: u8) -> Event {
        match (self.expecting, byte) {
            (Expecting::RestOfString { is_key, escaped }, _) => {
                return self.step_in_string(byte, is_key, escaped);
            }
            (Expecting::RestOfWord, _) if is_in_word(byte) => {}
            (Expecting::RestOfWord, _) => {
                self.expecting = Expecting::CommaOrClose;
                return self.step(byte);
            }
            (_, b' ' | b'\t' | b'\r' | b'\n') => {}
            (Expecting::Key, b'"') => {
                self.key.clear();
                self.expecting = Expecting::RestOfString { is_key: true, escaped: false };
            }
            (Expecting::Colon, b':') => self.expecting = Expecting::Value,
            (Expecting::CommaOrClose, b',') => {
                self.expecting = if self.is_in_object() { Expecting::Key } else { Expecting::Value };
            }
            (Expecting::Key | Expecting::CommaOrClose, b'}') if self.is_in_object() => return self.close(),
            (Expecting::Value | Expecting::CommaOrClose, b']') if !self.is_in_object() => {
                return self.close();
            }
            (Expecting::Value, _) => return self.begin_value(byte),
            _ => return Event::Invalid,
        }
        Event::Nothing
    }

    #[inline]
    fn step_in_string(&mut self, byte: u8, is_key: bool, escaped: bool) -> Event {
        match byte {
            b'\n' | b'\r' | 0 => return Event::Invalid,
            b'"' if !escaped && is_key => self.expecting = Expecting::Colon,
            b'"' if !escaped => return self.end_value(),
            _ => {
                if is_key && self.key.len() <= "_source".len() {
                    self.key.push(byte);
                }
                self.expecting = Expecting::RestOfString { is_key, escaped: byte == b'\\' && !escaped };
            }
        }
        Event::Nothing
    }

    fn is_in_object(&self) -> bool {
        matches!(self.open.last(), Some(Open::Object { .. }))
    }

    fn begin_value(&mut self, byte: u8) -> Event {
        let (depth, parent) = (self.open.len(), self.open.last().copied());
        let in_list = matches!(parent, None | Some(Open::List));
        let under = |key: &[u8]| self.is_in_object() && self.key == key;
        let (hits, source) = (under(b"hits"), under(b"_source"));
        let source = source
            || matches!(parent, Some(Open::Object { source: true, .. } | Open::Array { source: true }));
        match byte {
            b'{' | b'[' if depth == MAX_JSON_NESTING => return Event::TooDeep,
            b'[' if in_list => {
                self.open.push(Open::List);
                return Event::Nothing;
            }
            b'[' if hits && parent == Some(Open::Object { hits: true, source: false }) => {
                self.open.push(Open::List);
                self.document_depth = None;
                return Event::EnvelopeOpens;
            }
            b'[' => self.open.push(Open::Array { source }),
            b'{' => {
                self.open.push(Open::Object { hits, source });
                self.expecting = Expecting::Key;
            }
            b'"' => self.expecting = Expecting::RestOfString { is_key: false, escaped: false },
            b'-' | b'0'..=b'9' | b't' | b'f' | b'n' | b'N' | b'I' => {
                self.expecting = Expecting::RestOfWord;
                return Event::Nothing;
            }
            _ => return Event::Invalid,
        }
        if !in_list {
            return Event::Nothing;
        }
        self.document_depth = Some(depth);
        Event::DocumentBegins
    }

    fn close(&mut self) -> Event {
        if self.open.pop().is_none() { Event::Invalid } else { self.end_value() }
    }

    fn end_value(&mut self) -> Event {
        self.expecting = if self.is_at_top() { Expecting::Value } else { Expecting::CommaOrClose };
        match self.document_depth.take_if(|depth| *depth == self.open.len()) {
            Some(_) => Event::DocumentEnds,
            None => Event::Nothing,
        }
    }
}

/// The bytes of numbers, `true`, `false` and `null`. Python also writes `NaN` and `Infinity`, and one such
/// document must not cost the rest of its list.
fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_digit() || b"+-.EINaefilnrstuy".contains(&byte)
}
