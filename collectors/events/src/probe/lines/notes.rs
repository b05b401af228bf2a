//! A guest tracer's notes as audit lines.

use super::Records;
use crate::paths::NameType;
use crate::probe::{Fact, GUEST, LISTED, Note, OBJECT, OBSERVER, Object, Observer};

const S_IFSOCK: u32 = 0o140000;

impl Records<'_> {
    pub(super) fn observer(&mut self, observer: &Observer) {
        let logged = if observer.changes_only { "changes" } else { "calls" };
        self.add(OBSERVER)
            .string("hypervisor=", observer.hypervisor.as_bytes())
            .put(format_args!(" logged={logged}"));
    }

    pub(super) fn note(&mut self, note: &Note) {
        let mut head = self.add(GUEST);
        match &note.fact {
            Fact::Attached { release, cpus } => {
                head.put(format_args!("op=attached cpus={cpus}")).string(" kernel=", release.as_bytes())
            }
            Fact::Registered { .. } => head.put(format_args!("op=registered")),
            Fact::File { is_new, is_deleted, .. } => head.put(format_args!(
                "op=file is_new={} is_deleted={}",
                u8::from(*is_new),
                u8::from(*is_deleted)
            )),
            Fact::Socket { role, net_namespace, .. } => {
                head.put(format_args!("op=socket made={} net_ns={net_namespace}", role.name()))
            }
            Fact::Process { inherits, .. } => {
                head.put(format_args!("op=process inherits={}", u8::from(*inherits)))
            }
            Fact::Mapping { writable, .. } => {
                head.put(format_args!("op=mapping writable={}", u8::from(*writable)))
            }
            Fact::Gone { pid } => head.put(format_args!("op=gone pid={pid}")),
            Fact::List { items } => head.put(format_args!("op=list count={}", items.len())),
        };
        if let Some(task) = &note.task {
            head.put(format_args!(" ")).caller(task);
            self.thread(task, note.time, note.time, None);
        }
        self.subjects(&note.fact);
        self.observer(&note.observer);
    }

    fn subjects(&mut self, fact: &Fact) {
        match fact {
            Fact::Registered { path } => self.path(path, NameType::Normal, None),
            Fact::File { object, names, .. } if names.is_empty() => {
                self.path(b"", NameType::Normal, Some(object));
            }
            Fact::File { object, names, .. } => {
                names.iter().for_each(|name| self.path(name, NameType::Normal, Some(object)));
            }
            Fact::Socket { inode, socket, .. } => {
                let object = Object {
                    inode: *inode,
                    mode: S_IFSOCK,
                    socket: Some(socket.clone()),
                    ..Object::default()
                };
                self.add(OBJECT).object(-1, &object);
            }
            Fact::Process { program: Some(object), .. } | Fact::Mapping { object, .. } => {
                self.path(&object.path, NameType::Normal, Some(object));
            }
            Fact::List { items } => {
                items.iter().for_each(|item| _ = self.add(LISTED).string("item=", item.as_bytes()));
            }
            Fact::Attached { .. } | Fact::Process { .. } | Fact::Gone { .. } => {}
        }
    }
}
