//! A TOML value that knows its key and its line, so that each error can name them.

use toml::de::{DeTable, DeValue};

use crate::Error;

#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    source: &'a str,
    pub(super) offset: usize,
    pub(super) key: &'a str,
    pub(super) value: &'a DeValue<'a>,
}

fn error_at(source: &str, offset: usize, reason: String) -> Error {
    let line = 1 + source.bytes().take(offset).filter(|byte| *byte == b'\n').count();
    Error::Invalid { reason, line: Some(line) }
}

pub(super) fn parse(source: &str) -> Result<DeValue<'_>, Error> {
    DeTable::parse(source).map(|table| DeValue::Table(table.into_inner())).map_err(|error| {
        let reason = format!("this is not TOML ({})", error.message().replace(char::is_control, " "));
        error_at(source, error.span().map_or(0, |span| span.start), reason)
    })
}

impl<'a> Node<'a> {
    pub(super) fn root(source: &'a str, value: &'a DeValue<'a>) -> Self {
        Self { source, offset: 0, key: "", value }
    }

    pub(super) fn error(self, reason: impl Into<String>) -> Error {
        error_at(self.source, self.offset, reason.into())
    }

    pub(super) fn expected(self, what: &str) -> Error {
        self.error(format!("{:?} must be {what}", self.key))
    }

    pub(super) fn unknown(self, keys: &str) -> Error {
        self.error(format!("there is no key {:?} here; choose from {keys}", self.key))
    }

    /// In the order of the text.
    pub(super) fn entries(self) -> Result<Vec<Self>, Error> {
        let table = self.value.as_table().ok_or_else(|| self.expected("a table"))?;
        let mut entries: Vec<_> = table
            .iter()
            .map(|(key, value)| Self {
                offset: key.span().start,
                key: key.get_ref(),
                value: value.get_ref(),
                ..self
            })
            .collect();
        entries.sort_by_key(|entry| entry.offset);
        Ok(entries)
    }

    /// A lone value counts as a list of one.
    pub(super) fn items(self) -> Vec<Self> {
        let Some(items) = self.value.as_array() else { return vec![self] };
        items.iter().map(|item| Self { offset: item.span().start, value: item.get_ref(), ..self }).collect()
    }

    pub(super) fn text(self) -> Result<&'a str, Error> {
        self.value.as_str().ok_or_else(|| self.expected("text in quotes"))
    }

    pub(super) fn flag(self) -> Result<bool, Error> {
        self.value.as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub(super) fn number(self) -> Result<u32, Error> {
        let digits = self.value.as_integer();
        let number = digits.and_then(|digits| u32::from_str_radix(digits.as_str(), digits.radix()).ok());
        number.ok_or_else(|| self.expected("a whole number from 0 to 4294967295"))
    }

    pub(super) fn one_of<T: Copy>(self, choices: &[(&str, T)]) -> Result<T, Error> {
        let text = self.text()?;
        choices.iter().find(|(name, _)| *name == text).map(|(_, choice)| *choice).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            self.error(format!("{:?} cannot be {text:?}; choose from {}", self.key, names.join(", ")))
        })
    }
}
