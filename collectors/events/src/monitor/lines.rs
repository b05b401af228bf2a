//! Records as audit lines. None is of a kernel's type, so neither the graph nor a rule about calls sees an
//! event twice where auditd or the probe logged it too.

use std::fmt::Display;

use super::model::{Hit, Report, Sealed, State, Tag};
use super::{ARGUMENTS, DATA, DETAIL, HIT, REPORT, TAG};
use crate::line::{OwnedLine, OwnedRecord};
use crate::text::{original_bytes, push_untrusted};

/// The lines of the record at this `index` in its log.
pub fn lines(sealed: &Sealed, index: u64) -> Vec<OwnedLine> {
    let (records, stamp) = match sealed {
        Sealed::Report(report) => (of_report(report), sealed.stamp(index)),
        Sealed::Hit(hit) => (of_hit(hit), sealed.stamp(index)),
    };
    let records = records.into_iter().filter(|pairs| !pairs.0.body.is_empty());
    records.map(|Pairs(record)| OwnedLine { node: None, stamp, record }).collect()
}

fn of_tag(tag: &Tag) -> Pairs {
    Pairs::of(TAG)
        .text("id", Some(&tag.id))
        .text("name", Some(&tag.name))
        .bare("owner", Some(tag.owner))
        .text("owner_name", tag.owner_name.as_ref())
        .bare("alert", Some(tag.alert))
}

fn of_report(report: &Report) -> Vec<Pairs> {
    let op = match report.state {
        State::Started => "started",
        State::Ended => "ended",
        State::Running if report.lost > 0 => "lost",
        State::Running => "running",
    };
    let owner = Pairs::of(REPORT)
        .bare("op", Some(op))
        .bare("pid", Some(report.pid))
        .bare("uid", Some(report.monitor.owner))
        .text("exe", Some(&report.executable).filter(|path| !path.is_empty()));
    let specification = report.specification.as_ref();
    let mut detail = Pairs::of(DETAIL)
        .text("user_name", report.monitor.owner_name.as_ref())
        .bare("seal", Some(report.seal))
        .bare("enabled", Some(report.enabled))
        .bare("hits", Some(report.hits))
        .bare("dropped", Some(report.dropped))
        .bare("unsealed", Some(report.unsealed))
        .bare("lost", Some(report.lost).filter(|&lost| lost > 0))
        .bare("unlisted", Some(report.unlisted).filter(|&unlisted| unlisted > 0))
        .text("reason", report.reason.as_ref())
        .text("processes", specification.map(|specification| &specification.processes));
    for phrase in specification.iter().flat_map(|specification| specification.phrases()) {
        detail = detail.text("watches", Some(&phrase));
    }
    vec![owner, of_tag(&report.monitor), detail]
}

fn of_hit(hit: &Hit) -> Vec<Pairs> {
    let mut actor = Pairs::of(HIT).bare("op", Some(&hit.action)).bare("pid", hit.pid);
    for (keys, ids) in
        [(["uid", "euid", "suid", "fsuid"], hit.uids), (["gid", "egid", "sgid", "fsgid"], hit.gids)]
    {
        for (key, id) in keys.into_iter().zip(ids.into_iter().flatten()) {
            actor = actor.bare(key, Some(id));
        }
    }
    let address = hit.address.map(|address| (address.ip().to_canonical(), address.port()));
    let is_peer_the_source = matches!(&*hit.action, "accept" | "receive");
    let (ip_key, port_key) = match &*hit.action {
        "bind" => ("laddr", "lport"),
        _ if is_peer_the_source => ("saddr", "sport"),
        _ => ("daddr", "dport"),
    };
    let mut detail = Pairs::of(DETAIL).bare("rule", Some(hit.rule));
    for op in &hit.ops {
        detail = detail.bare("counts_as", Some(op));
    }
    let (device, inode) = hit.file.as_ref().and_then(|file| file.split_once(' ')).unzip();
    let detail = detail
        .text("user_name", hit.user_name.as_ref())
        .bare("tid", hit.tid)
        .text("program", hit.program.as_ref())
        .text("dev", device)
        .text("inode", inode)
        .text("path", hit.path.as_ref())
        .text("new_path", hit.new_path.as_ref())
        .bare("size", hit.size)
        .bare("mode", hit.mode.map(|mode| format!("\"{:04o}\"", mode & 0o7777)))
        .text(ip_key, address.map(|(ip, _)| ip.to_string()))
        .bare(port_key, address.map(|(_, port)| port))
        .bare("protocol", hit.protocol)
        .bare("other_pid", hit.other_pid)
        .bare("signal", hit.signal)
        .bare("exit_code", hit.exit_code)
        .bare("truncated", hit.truncated.then_some(true))
        .bare("withheld", hit.withheld.then_some(true));
    let mut arguments = Pairs::of(ARGUMENTS);
    for (place, argument) in hit.arguments.iter().flatten().enumerate() {
        arguments = arguments.text(&format!("a{place}"), Some(argument));
    }
    let data = hit.data.as_ref().filter(|data| !data.is_empty()).map(|data| data.to_ascii_uppercase());
    let actor = actor.text("comm", hit.command.as_ref());
    vec![actor, of_tag(&hit.monitor), detail, arguments, Pairs::of(DATA).bare("data", data)]
}

/// A record that is being written. A pair without a value is left out.
struct Pairs(OwnedRecord);

impl Pairs {
    fn of(kind: &str) -> Self {
        Self(OwnedRecord::plain(kind, Vec::new()))
    }

    /// For a value that cannot hold a space.
    fn bare(mut self, key: &str, value: Option<impl Display>) -> Self {
        if let Some(value) = value {
            self.begin(key).extend(value.to_string().bytes());
        }
        self
    }

    fn text(mut self, key: &str, value: Option<impl AsRef<str>>) -> Self {
        if let Some(value) = value {
            push_untrusted(self.begin(key), &original_bytes(value.as_ref()));
        }
        self
    }

    fn begin(&mut self, key: &str) -> &mut Vec<u8> {
        let body = &mut self.0.body;
        body.extend((!body.is_empty()).then_some(b' '));
        body.extend(key.bytes().chain([b'=']));
        body
    }
}
