//! Cuts a stream of UTF-8 into lines and JSON documents.

use std::io;

use sealtrace_evidence::Kind;

use super::json::{Event, Scanner, opens_json};
use super::lines::LineEnds;
use crate::format::HEAD;
use crate::limits::MAX_RECORD;
use crate::window::Window;

/// Enough to see past the indentation between a list's `[` and its first key.
const OPENER_LOOKAHEAD: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Layout {
    pub line_ends: LineEnds,
    /// Whether there is JSON that is not simply one object a line. If not, the records add up to the text.
    pub has_documents: bool,
}

impl Layout {
    pub fn of(head: &[u8]) -> Self {
        let head = &head[..head.len().min(HEAD)];
        let starts = std::iter::once(0).chain(memchr::memchr2_iter(b'\n', b'\r', head).map(|at| at + 1));
        let mut rests = starts.map(|start| &head[start..]);
        let has_documents = rests.any(|rest| opens_json(opener(rest)) && needs_cutting(rest));
        Self { line_ends: LineEnds::of(head), has_documents }
    }
}

fn opener(text: &[u8]) -> &[u8] {
    &text[..text.len().min(OPENER_LOOKAHEAD)]
}

/// Whether the JSON at the start of `text` is anything but one object alone on its line.
fn needs_cutting(text: &[u8]) -> bool {
    let mut scanner = Scanner::default();
    for (at, &byte) in text.iter().enumerate() {
        match scanner.step(byte) {
            Event::Invalid => return false,
            Event::EnvelopeOpens | Event::TooDeep => return true,
            Event::DocumentEnds if scanner.is_at_top() => {
                let next = text[at + 1..].iter().find(|&&byte| byte != b' ' && byte != b'\t');
                return matches!(next, Some(b'{' | b'[' | b','));
            }
            Event::Nothing if scanner.is_in_document() && byte != b'\n' && byte != b'\r' => {}
            Event::DocumentBegins => {}
            _ if scanner.is_at_top() => {}
            _ => return true,
        }
    }
    false
}

pub(crate) struct Cutter<'a, 'source> {
    input: &'a mut Window<'source>,
    layout: Layout,
    /// Present while inside JSON.
    scanner: Option<Scanner>,
    /// Whether the last record was a piece of an oversized line or document.
    continuing: bool,
    /// Whether the rest of the current line follows JSON, so that mere punctuation is no record.
    after_json: bool,
    /// How many bytes ahead proved not to be JSON, and so are cut into lines.
    not_json: usize,
    pub met_deep_json: bool,
}

impl<'a, 'source> Cutter<'a, 'source> {
    pub fn new(input: &'a mut Window<'source>, layout: Layout) -> Self {
        Self {
            input,
            layout,
            scanner: None,
            continuing: false,
            after_json: false,
            not_json: 0,
            met_deep_json: false,
        }
    }

    #[inline]
    pub fn next_record(&mut self) -> io::Result<Option<(Kind, &[u8])>> {
        let found = if self.layout.has_documents { self.find_document_or_line()? } else { self.find_line()? };
        let Some((kind, length)) = found else { return Ok(None) };
        self.continuing = kind == Kind::LINE_PART;
        Ok(Some((kind, self.input.consume(length))))
    }

    #[inline]
    fn find_line(&mut self) -> io::Result<Option<(Kind, usize)>> {
        let line = self.layout.line_ends.next_line(self.input)?;
        Ok(line.map(|line| (if line.complete { Kind::LINE } else { Kind::LINE_PART }, line.length)))
    }

    fn find_document_or_line(&mut self) -> io::Result<Option<(Kind, usize)>> {
        loop {
            let may_open = self.scanner.is_none() && self.not_json == 0 && !self.continuing;
            if may_open && opens_json(opener(self.input.peek(OPENER_LOOKAHEAD)?)) {
                self.scanner = Some(Scanner::default());
            }
            if let Some(scanner) = self.scanner.take() {
                match self.scan(scanner)? {
                    Some(found) => return Ok(Some(found)),
                    None => continue,
                }
            }
            if self.after_json && self.not_json == 0 && !self.continuing && self.skip_punctuation()? {
                continue;
            }
            let line = self.find_line()?;
            self.after_json = false;
            self.not_json = self.not_json.saturating_sub(line.map_or(0, |(_, length)| length));
            return Ok(line);
        }
    }

    fn skip_punctuation(&mut self) -> io::Result<bool> {
        let count = self.input.peek(1)?.iter().take_while(|byte| b",] \t\r\n".contains(byte)).count();
        Ok(!self.input.consume(count).is_empty())
    }

    /// Scans to the end of the next document, dropping the JSON around it. Returns `None` once the JSON
    /// is over or turns out to be broken. A document stays in the window until it is complete.
    fn scan(&mut self, mut scanner: Scanner) -> io::Result<Option<(Kind, usize)>> {
        let mut length = 0;
        self.after_json = true;
        loop {
            let Some(&byte) = self.input.peek(length + 1)?.get(length) else {
                self.not_json = length;
                return Ok(None);
            };
            if length == MAX_RECORD {
                self.scanner = Some(scanner);
                return Ok(Some((Kind::LINE_PART, length)));
            }
            length += 1;
            match scanner.step(byte) {
                Event::DocumentEnds => {
                    self.scanner = Some(scanner).filter(|scanner| !scanner.is_at_top());
                    return Ok(Some((if self.continuing { Kind::LINE } else { Kind::DOCUMENT }, length)));
                }
                event @ (Event::Invalid | Event::TooDeep) => {
                    self.met_deep_json |= event == Event::TooDeep;
                    self.give_up(length - 1)?;
                    return Ok(None);
                }
                _ if scanner.is_in_document() => {}
                _ if self.continuing => {
                    self.scanner = Some(scanner);
                    return Ok(Some((Kind::LINE, length)));
                }
                _ => {
                    self.input.consume(std::mem::take(&mut length));
                    if scanner.is_at_top() && !byte.is_ascii_whitespace() {
                        return Ok(None);
                    }
                }
            }
        }
    }

    /// What was held is kept as lines. The line with the fault gets another chance, as a sound document
    /// often follows one that broke off.
    fn give_up(&mut self, fault: usize) -> io::Result<()> {
        let held = &self.input.peek(fault)?[..fault];
        self.not_json = memchr::memrchr2(b'\n', b'\r', held).map_or(usize::from(fault > 0), |at| at + 1);
        Ok(())
    }
}
