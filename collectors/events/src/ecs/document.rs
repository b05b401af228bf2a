//! The nested form of an event. It is made from the fields that are indexed, so what is shown can be found.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Map, Value as Json};

use super::files::{self, PATHS};
use super::sink::Sink;
use super::{Activity, Actor, Derived, Value, monitor, probe, summary};
use crate::{Call, Event};

/// Arrays even with one value. Any other field is an array only if the event repeats it.
const ARRAYS: [&str; 5] = ["auditd.record_types", "event.category", "event.type", "process.args", "tags"];

/// Fields by their dotted names.
#[derive(Default)]
pub(super) struct Flat(BTreeMap<String, Vec<Json>>);

impl Flat {
    fn add(&mut self, field: &str, value: Value<'_>) {
        let value = match value {
            Value::Text(text) => text.into(),
            Value::Number(number) => number.into(),
            Value::Bool(truth) => truth.into(),
        };
        self.0.entry(field.to_owned()).or_default().push(value);
    }

    pub fn values(&self, field: &str) -> &[Json] {
        self.0.get(field).map_or(&[], Vec::as_slice)
    }

    fn into_values(self) -> impl Iterator<Item = (String, Json)> {
        self.0.into_iter().map(|(field, mut values)| {
            if values.len() > 1 && field != "process.args" {
                let mut seen = HashSet::new();
                values.retain(|value| seen.insert(value.clone()));
            }
            let is_single = values.len() == 1 && !ARRAYS.contains(&field.as_str());
            (field, if is_single { values.swap_remove(0) } else { values.into() })
        })
    }
}

fn flat(event: &Event<'_>, activity: &Activity<'_>) -> Flat {
    let mut flat = Flat::default();
    let mut add = |field: &str, value: Value<'_>| {
        if !field.starts_with(PATHS) {
            flat.add(field, value);
        }
    };
    Actor::of(event).fields(&mut add);
    activity.fields(&mut add);
    let sink = &mut Sink::new(&mut add);
    sink.number("event.sequence", event.stamp.serial);
    sink.number("auditd.sequence", event.stamp.serial);
    if let Ok(time) = jiff::Timestamp::from_millisecond(event.stamp.millis) {
        sink.text("@timestamp", &format!("{time:.3}"));
    }
    if let Some(call) = &event.call {
        emit_columns(call, sink);
    }
    probe::emit_columns(event, sink);
    monitor::emit_data(event, sink);
    flat
}

/// The `message` of the event's [`document`].
pub fn message(event: &Event<'_>, derived: Derived<'_>) -> String {
    let activity = Activity::of(event, derived);
    summary::summary(event, &activity, &flat(event, &activity))
}

pub fn document(event: &Event<'_>, derived: Derived<'_>) -> Map<String, Json> {
    let activity = Activity::of(event, derived);
    let flat = flat(event, &activity);
    let mut document = Map::new();
    document.insert("message".into(), summary::summary(event, &activity, &flat).into());
    for (field, value) in flat.into_values() {
        insert(&mut document, &field, value);
    }
    let paths: Vec<Json> = files::items(event).iter().map(|item| path_object(&item.record)).collect();
    if !paths.is_empty() {
        insert(&mut document, "auditd.paths", paths.into());
    }
    document
}

/// The numbers that change with every call.
fn emit_columns(call: &Call<'_>, sink: &mut Sink<'_>) {
    for (field, pid) in [("process.pid", call.pid), ("process.parent.pid", call.ppid)] {
        if let Some(pid) = pid {
            sink.number(field, pid);
        }
    }
    for (key, argument) in ["a0", "a1", "a2", "a3"].iter().zip(call.args) {
        if let Some(argument) = argument {
            sink.joined(&["auditd.data.", key], &format!("{argument:x}"));
        }
    }
    if let Some(exit) = call.exit.filter(|_| !call.failed()) {
        sink.text("auditd.data.exit", &exit.to_string());
    }
}

fn path_object(record: &crate::Record<'_>) -> Json {
    let mut flat = Flat::default();
    files::emit_item(record, &mut Sink::new(&mut |field, value| flat.add(&field[PATHS.len()..], value)));
    Json::Object(flat.into_values().collect())
}

/// No field's name is the start of another's, since logged keys hold no dots.
fn insert(object: &mut Map<String, Json>, field: &str, value: Json) {
    match field.split_once('.') {
        None => drop(object.insert(field.to_owned(), value)),
        Some((first, rest)) => {
            if let Json::Object(inner) = object.entry(first).or_insert_with(|| Map::new().into()) {
                insert(inner, rest, value);
            }
        }
    }
}
