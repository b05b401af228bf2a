//! The templates that one boot's records have defined so far.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use sealtrace_events::Record;
use sealtrace_events::reduced::{Definition, TemplateId};
use sealtrace_templates::Template;
use serde::{Deserialize, Serialize};

use crate::citation::Origin;

/// Past this all are forgotten, and learnt again as the log repeats them.
const MOST_BYTES: usize = 32 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Definitions {
    known: BTreeMap<TemplateId, Known>,
    bytes: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Known {
    text: Arc<str>,
    /// The latest, as older blocks are pruned first.
    origin: Origin,
    #[serde(skip)]
    template: OnceLock<Option<Arc<Template>>>,
}

impl Definitions {
    /// Takes the definitions of one event, and reports those that are new. A false one is not passed over: it
    /// withdraws its id, so that the matches which rely on it are reported.
    pub fn learn<'a>(
        &mut self,
        records: impl Iterator<Item = (Record<'a>, Origin)>,
        mut on_new: impl FnMut(TemplateId, &str),
    ) {
        let mut confirmed = Vec::new();
        for (record, origin) in records {
            let Some((id, text)) = Definition::parse(&record) else { continue };
            if let Some(known) = self.known.get_mut(&id).filter(|known| *known.text == *text) {
                known.origin = origin;
            } else if let Ok(template) = Template::from_definition(id, text) {
                self.bytes += text.len();
                if self.bytes > MOST_BYTES {
                    *self = Self { known: BTreeMap::new(), bytes: text.len() };
                }
                let template = Some(Arc::new(template)).into();
                self.known.insert(id, Known { text: text.into(), origin, template });
                on_new(id, text);
            } else {
                if !confirmed.contains(&id) {
                    self.known.remove(&id);
                }
                continue;
            }
            confirmed.push(id);
        }
    }

    /// A template, and the record that defines it.
    pub fn get(&self, id: TemplateId) -> Option<(&Template, Origin)> {
        let known = self.known.get(&id)?;
        let read = || Template::from_definition(id, &known.text).ok().map(Arc::new);
        Some((known.template.get_or_init(read).as_deref()?, known.origin))
    }
}
