//! The fields of the records that a monitor's event or report adds to its leading one.

use super::sink::Sink;
use crate::text::lossless;
use crate::{Event, RawValue, Record, monitor, vocabulary};

const OWN: &str = "sealtrace.monitor.";

pub(super) fn emit(record: &Record<'_>, sink: &mut Sink<'_>) {
    if record.is(monitor::ARGUMENTS) {
        let arguments: Vec<_> = record.fields().filter_map(|(_, value)| value.string()).collect();
        sink.text("process.command_line", &lossless(&arguments.join(&b' ')));
        arguments.iter().for_each(|argument| sink.text("process.args", &lossless(argument)));
    } else if record.is(monitor::TAG) || record.is(monitor::DETAIL) {
        for (key, value) in record.fields() {
            emit_pair(&lossless(key), value, sink);
        }
    }
}

/// Captured bytes can be a key or a document, which no mask's pattern would find. So they are shown with the
/// event, but never indexed: no query can confirm a guess at them.
pub(super) fn emit_data(event: &Event<'_>, sink: &mut Sink<'_>) {
    if let Some(data) = event.record(monitor::DATA).and_then(|record| record.value("data")?.string()) {
        sink.text("sealtrace.monitor.data", &lossless(&data));
    }
}

fn emit_pair(key: &str, value: RawValue<'_>, sink: &mut Sink<'_>) -> Option<()> {
    let text = || Some(lossless(&value.string()?).into_owned());
    let bare = lossless(value.bytes);
    let mut number = |field: &str| value.decimal::<i64>().map(|number| sink.number(field, number));
    match key {
        "rule" | "hits" | "dropped" | "unsealed" | "lost" | "unlisted" | "size" | "tid" | "other_pid" => {
            number(&format!("{OWN}{key}"))?;
        }
        "exit_code" => number("process.exit_code")?,
        "sport" => number("source.port")?,
        "dport" => number("destination.port")?,
        "lport" => number("server.port")?,
        "saddr" | "daddr" | "laddr" => emit_address(key, &text()?, sink),
        "alert" | "seal" | "enabled" | "truncated" | "withheld" => {
            sink.truth(&format!("{OWN}{key}"), bare == "true")
        }
        "id" | "name" | "reason" | "processes" | "watches" | "program" => sink.joined(&[OWN, key], &text()?),
        "owner" => sink.joined(&[OWN, "owner.id"], &bare),
        "owner_name" => sink.joined(&[OWN, "owner.name"], &text()?),
        "counts_as" => sink.joined(&[OWN, "ops"], &bare),
        "dev" => sink.joined(&[OWN, "device"], &text()?),
        "signal" => {
            sink.joined(&[OWN, key], value.decimal().and_then(vocabulary::signal_name).unwrap_or(&bare))
        }
        "protocol" => sink.text("network.transport", transport(&bare)),
        "user_name" => sink.text("user.name", &text()?),
        "inode" => sink.text("file.inode", &text()?),
        "mode" => sink.text("file.mode", &text()?),
        "path" => sink.text("file.path", &text()?),
        "new_path" => sink.text("sealtrace.new_path", &text()?),
        _ => {}
    }
    Some(())
}

fn emit_address(key: &str, ip: &str, sink: &mut Sink<'_>) {
    let (field, direction) = match key {
        "saddr" => ("source.ip", Some("ingress")),
        "daddr" => ("destination.ip", Some("egress")),
        _ => ("server.ip", None),
    };
    if ip.parse::<std::net::IpAddr>().is_ok() {
        sink.text(field, ip);
        sink.optional("network.direction", direction);
    }
}

fn transport(number: &str) -> &str {
    match number {
        "1" => "icmp",
        "6" => "tcp",
        "17" => "udp",
        "58" => "ipv6-icmp",
        other => other,
    }
}
