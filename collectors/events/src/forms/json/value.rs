//! A JSON value that keeps its keys in order, and finds a field whether its name is nested or dotted.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

const DEEPEST_NESTING: u8 = 64;

pub enum Json<'a> {
    Null,
    /// A string, or a number or truth value as text: shippers disagree on which fields are which.
    Scalar(Cow<'a, str>),
    List(Vec<Json<'a>>),
    Object(Vec<(Cow<'a, str>, Json<'a>)>),
}

impl<'a> Json<'a> {
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        let mut parser = serde_json::Deserializer::from_slice(text);
        let value = Nested { depth: 0 }.deserialize(&mut parser).ok()?;
        parser.end().ok().map(|()| value)
    }

    pub fn entries(&self) -> &[(Cow<'a, str>, Self)] {
        if let Self::Object(entries) = self { entries } else { &[] }
    }

    /// A list's items, or else the value itself.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }

    /// A scalar, even in a list of one, as Elasticsearch's `fields` gives it.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let [Self::Scalar(text)] = self.items() { Some(text.as_bytes()) } else { None }
    }

    pub fn get(&self, path: &str) -> Option<&Self> {
        self.entries().iter().find_map(|(key, value)| match path.strip_prefix(&**key)? {
            "" => Some(value),
            rest => value.get(rest.strip_prefix('.')?),
        })
    }

    /// The scalar at the first of the space-separated `paths` that has one.
    pub fn text(&self, paths: &str) -> Option<&[u8]> {
        paths.split(' ').find_map(|path| self.get(path)?.as_bytes())
    }

    /// The scalars right below `path`, with their keys.
    pub fn scalars_below<'s>(&'s self, path: &str) -> Vec<(&'s str, &'s [u8])> {
        let mut found = Vec::new();
        for (key, value) in self.entries() {
            let own_key = if path.is_empty() { Some(&**key) } else { after_component(key, path) };
            match (own_key, after_component(path, key)) {
                (Some(own_key), _) if !own_key.contains('.') => {
                    found.extend(Some(own_key).zip(value.as_bytes()))
                }
                (_, Some(rest)) => found.extend(value.scalars_below(rest)),
                _ if !path.is_empty() && path == key => found.extend(value.scalars_below("")),
                _ => {}
            }
        }
        found
    }
}

fn after_component<'p>(path: &'p str, prefix: &str) -> Option<&'p str> {
    path.strip_prefix(prefix)?.strip_prefix('.')
}

#[derive(Clone, Copy)]
struct Nested {
    depth: u8,
}

impl Nested {
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.depth < DEEPEST_NESTING {
            Ok(Self { depth: self.depth + 1 })
        } else {
            Err(E::custom("too deep"))
        }
    }
}

impl<'a> DeserializeSeed<'a> for Nested {
    type Value = Json<'a>;

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<Json<'a>, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Nested {
    type Value = Json<'a>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json<'a>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json<'a>, E> {
        Ok(Json::Scalar(value.to_string().into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Json<'a>, E> {
        Ok(Json::Scalar(value.to_string().into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Json<'a>, E> {
        Ok(Json::Scalar(value.to_string().into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Json<'a>, E> {
        Ok(Json::Scalar(value.to_string().into()))
    }

    fn visit_borrowed_str<E>(self, value: &'a str) -> Result<Json<'a>, E> {
        Ok(Json::Scalar(value.into()))
    }

    fn visit_str<E>(self, value: &str) -> Result<Json<'a>, E> {
        Ok(Json::Scalar(value.to_owned().into()))
    }

    fn visit_seq<S: SeqAccess<'a>>(self, mut list: S) -> Result<Json<'a>, S::Error> {
        let (inner, mut items) = (self.deeper()?, Vec::new());
        while let Some(item) = list.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(Json::List(items))
    }

    fn visit_map<M: MapAccess<'a>>(self, mut object: M) -> Result<Json<'a>, M::Error> {
        let (inner, mut entries) = (self.deeper()?, Vec::new());
        while let Some((Json::Scalar(key), value)) = object.next_entry_seed(inner, inner)? {
            entries.push((key, value));
        }
        Ok(Json::Object(entries))
    }
}
