//! The fields of the records that the probe and reduction add.

use super::files::type_name;
use super::sink::Sink;
use crate::probe::{self, Object, Thread};
use crate::reduced::{self, Deviation};
use crate::text::lossless;
use crate::{Event, Record, SocketAddress, monitor, vocabulary};

/// Whether [`emit`] reads it. An event is never about such a record.
#[inline]
pub(super) fn is_addition(record: &Record<'_>) -> bool {
    record.kind.starts_with(b"SEALTRACE_")
        && ![probe::PROCESS, probe::GUEST, reduced::MATCH, monitor::REPORT, monitor::HIT]
            .iter()
            .any(|kind| record.is(kind))
}

/// The part of an addition that its fields depend on.
#[inline]
pub(super) fn lasting_part<'a>(record: &Record<'a>) -> &'a [u8] {
    if record.is(probe::THREAD) {
        memchr::memmem::find(record.body, b" after_wait=").map_or(&[], |at| &record.body[at..])
    } else if record.is(reduced::TEMPLATE) {
        &[]
    } else {
        record.body
    }
}

/// `arch` is the call's, if the event has one.
pub(super) fn emit(record: &Record<'_>, arch: Option<u32>, sink: &mut Sink<'_>) {
    if record.is(probe::THREAD) {
        let wait = Record { body: lasting_part(record), ..*record }.value("after_wait");
        let name = wait.and_then(|number| vocabulary::syscall_name(arch?, number.decimal()?));
        sink.optional("sealtrace.after_wait", name);
    } else if record.is(probe::TASK) {
        emit_task(record.body, sink);
    } else if let Some(object) = record.is(probe::OBJECT).then(|| Object::parse(record)).flatten() {
        emit_object(&object, sink);
    } else if record.is(probe::CHILD) {
        for (key, field) in [("pid", "sealtrace.child.pid"), ("tid", "sealtrace.child.tid")] {
            emit_number(record, key, field, sink);
        }
    } else if record.is(probe::OBSERVER) {
        let hypervisor = record.value("hypervisor").and_then(|name| name.string());
        sink.text("sealtrace.observed_from", &lossless(hypervisor.as_deref().unwrap_or(b"unknown")));
        sink.optional("sealtrace.logged", record.value("logged").map(|it| lossless(it.bytes)).as_deref());
    } else if record.is(probe::INCOMPLETE) {
        let what = record.value("what").and_then(|what| what.string());
        sink.optional("sealtrace.incomplete", what.as_deref().map(lossless).as_deref());
    } else if let Some(deviation) = record.is(reduced::DEVIATION).then(|| Deviation::parse(record)).flatten()
    {
        sink.text("sealtrace.deviation.template", &deviation.template.to_string());
        sink.number("sealtrace.deviation.step", deviation.step);
        sink.text("sealtrace.deviation.reason", deviation.reason.name());
    } else {
        super::monitor::emit(record, sink);
    }
}

pub(super) fn emit_task(body: &[u8], sink: &mut Sink<'_>) {
    let record = Record { kind: probe::TASK.as_bytes(), body, enriched: &[] };
    for (key, field) in [
        ("inner_pid", "process.vpid"),
        ("cgroup_id", "sealtrace.cgroup_id"),
        ("mnt_ns", "sealtrace.namespace.mount"),
        ("pid_ns", "sealtrace.namespace.pid"),
        ("net_ns", "sealtrace.namespace.net"),
        ("user_ns", "sealtrace.namespace.user"),
        ("uts_ns", "sealtrace.namespace.uts"),
        ("ipc_ns", "sealtrace.namespace.ipc"),
    ] {
        emit_number(&record, key, field, sink);
    }
    let text = |key| Some(lossless(&record.value(key)?.string()?).into_owned());
    let Some(cgroup) = text("cgroup") else { return };
    sink.text("process.cgroup", &cgroup);
    if let Some(container) = probe::container(&cgroup) {
        sink.text("container.id", &container.id);
        sink.text("container.runtime", container.runtime);
        sink.optional("sealtrace.container_host_name", text("host_name").as_deref());
    }
}

/// 0 stands for one that is not known.
fn emit_number(record: &Record<'_>, key: &str, field: &str, sink: &mut Sink<'_>) {
    if let Some(number) = record.value(key).and_then(|value| value.decimal::<i64>()).filter(|&id| id != 0) {
        sink.number(field, number);
    }
}

fn emit_object(object: &Object, sink: &mut Sink<'_>) {
    if !object.path.is_empty() {
        sink.text("sealtrace.object.path", &lossless(&object.path));
    }
    sink.text("sealtrace.object.inode", &object.inode.to_string());
    sink.text("sealtrace.object.device", &format!("{:02x}:{:02x}", object.device.major, object.device.minor));
    sink.optional("sealtrace.object.type", type_name(object.mode & 0o170000));
    let Some(socket) = &object.socket else { return };
    for (field, address) in
        [("sealtrace.object.local", &socket.local), ("sealtrace.object.remote", &socket.remote)]
    {
        let Some(address) = SocketAddress::parse(address) else { continue };
        sink.optional(field, Some(&*address.to_string()).filter(|text| !text.is_empty()));
        if let SocketAddress::Inet(address) = address
            && !address.ip().is_unspecified()
        {
            sink.text("related.ip", &address.ip().to_string());
        }
    }
}

/// A call that names no file is about those behind its descriptors. The probe saw them, so this is no inference.
pub(super) fn emit_files(event: &Event<'_>, sink: &mut Sink<'_>) {
    if event.record("PATH").is_some() {
        return;
    }
    for (_, object, _) in probe::descriptors(event).filter(|(_, object, _)| object.path.starts_with(b"/")) {
        sink.text("file.path", &lossless(&object.path));
        sink.text("file.inode", &object.inode.to_string());
        sink.optional("file.type", type_name(object.mode & 0o170000));
    }
}

/// The numbers that change with every call.
pub(super) fn emit_columns(event: &Event<'_>, sink: &mut Sink<'_>) {
    if let Some(thread) = Thread::of(event) {
        sink.number("process.thread.id", thread.tid);
        if event.call.is_some() {
            sink.number("event.duration", thread.exited - thread.entered);
        }
    }
}
