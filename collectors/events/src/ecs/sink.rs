//! Where fields go.

use super::Value;

pub(super) const DATA: &str = "auditd.data.";

pub(super) struct Sink<'s> {
    receive: &'s mut dyn FnMut(&str, Value<'_>),
    /// Reused for names that are put together.
    name: String,
}

impl<'s> Sink<'s> {
    pub fn new(receive: &'s mut dyn FnMut(&str, Value<'_>)) -> Self {
        Self { receive, name: String::with_capacity(64) }
    }

    pub fn text(&mut self, field: &str, text: &str) {
        (self.receive)(field, Value::Text(text));
    }

    pub fn optional(&mut self, field: &str, text: Option<&str>) {
        if let Some(text) = text {
            self.text(field, text);
        }
    }

    pub fn number(&mut self, field: &str, number: impl Into<i64>) {
        (self.receive)(field, Value::Number(number.into()));
    }

    pub fn truth(&mut self, field: &str, truth: bool) {
        (self.receive)(field, Value::Bool(truth));
    }

    /// A field whose name is `parts`, joined.
    pub fn joined(&mut self, parts: &[&str], text: &str) {
        self.name.clear();
        self.name.extend(parts.iter().copied());
        (self.receive)(&self.name, Value::Text(text));
    }

    /// The parts of an SELinux context. Any other label has only the first.
    pub fn label(&mut self, prefix: &str, label: &str) {
        for (name, part) in ["user", "role", "domain", "level", "category"].iter().zip(label.splitn(5, ':')) {
            self.joined(&[prefix, name], part);
        }
    }
}
