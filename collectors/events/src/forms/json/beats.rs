//! Documents without their original lines: Auditbeat's and go-libaudit's events, and the single records of
//! Filebeat's auditd module.

use super::beats_fields::Gathered;
use super::decision;
use super::value::Json;
use crate::forms::body::{Body, KEY_SEPARATOR, UNSET, hex};
use crate::forms::bytes::{as_name, is_among};
use crate::forms::doubts::Doubt;
use crate::forms::header::{type_name, type_number};
use crate::forms::journal::iso_millis;
use crate::forms::reading::Reading;
use crate::forms::socket;
use crate::line::{OwnedLine, OwnedRecord, Stamp};
use crate::text::{signed, unhex, unsigned};
use crate::vocabulary::record_type_number;

const CALL: &str = "arch syscall per success exit a0 a1 a2 a3 items ppid pid auid uid gid euid suid fsuid egid \
    sgid fsgid tty ses comm exe subj key";
const PATH: &str =
    "item name inode dev mode ouid ogid rdev obj nametype objtype cap_fp cap_fi cap_fe cap_fver";
const SENDER: &str = "pid uid auid ses subj";
const MESSAGE: &str = "op grantors unit cwd cmd * acct id comm exe hostname addr terminal res";
const OTHER: &str =
    "apparmor operation op arch syscall * pid uid old-auid auid old-ses ses subj key list res";

/// Auditbeat pours a call's lesser records into one object. Each is known by its first key.
const LESSER_RECORDS: [(&str, &str); 8] = [
    ("FD_PAIR", "fd0 fd1"),
    ("MMAP", "fd flags"),
    ("OPENAT2", "oflag mode resolve"),
    ("BPRM_FCAPS", "fver fp fi fe old_pp old_pi old_pe old_pa new_pp new_pi new_pe pp pi pe pa frootid"),
    ("CAPSET", "cap_pi cap_pp cap_pe cap_pa"),
    ("OBJ_PID", "opid oauid ouid oses obj ocomm"),
    ("NETFILTER_CFG", "table family entries op"),
    ("KERN_MODULE", "name"),
];

/// What Beats and Logstash add to the keys of the audit rules.
const SHIPPER_TAGS: &str = "forwarded preserve_original_event beats_input_raw_event beats_input_codec_plain_applied \
    auditd_manager-auditd";

pub fn read(reading: &mut Reading<'_>, json: &Json<'_>) -> Option<Vec<OwnedLine>> {
    let serial = json.text("auditd.sequence auditd.log.sequence event.sequence sequence")?;
    let serial = unsigned(serial, 10)?.try_into().ok()?;
    let is_filebeat = json.get("auditd.log.sequence").is_some();
    let kind =
        if is_filebeat { "auditd.log.record_type event.action" } else { "auditd.message_type record_type" };
    let kind = json.text(kind)?.to_ascii_uppercase();
    let number = record_type_number(as_name(&kind)).or_else(|| type_number(&kind))?;
    let millis = match json.text("@timestamp") {
        Some(time) => signed(time).or_else(|| iso_millis(reading, time))?,
        None => {
            reading.doubts.raise(Doubt::NoTime);
            0
        }
    };
    let stamp = Stamp::new(millis, serial)?;
    reading.doubts.raise(Doubt::FromFields);
    let records = if is_filebeat { vec![single_record(json, number)] } else { event(json, number) };
    Some(records.into_iter().map(|record| OwnedLine { node: None, stamp, record }).collect())
}

fn single_record(json: &Json<'_>, number: u32) -> OwnedRecord {
    let mut fields = Gathered::below(json, "auditd.log");
    fields.split_off("sequence record_type node");
    let kind = type_name(number);
    match &kind[..] {
        b"EXECVE" => return program(json, Some(fields)),
        b"PATH" => return record(kind, fields, PATH),
        b"SYSCALL" | b"SECCOMP" => fields.add("arch", json.text("host.architecture")),
        _ => fields.add("res", json.text("event.outcome").map(|outcome| result(number, outcome))),
    }
    fields.add_process_and_user(json);
    fields.add("exit", json.text("process.exit_code"));
    fields.add("terminal", json.text("user.terminal"));
    if kind == b"SYSCALL" {
        fields.add("key", Some(&b"(null)"[..]));
        return record(kind, fields, CALL);
    }
    if kind == b"USER_CMD" {
        fields.add("cmd", Some(list(json, "process.args").join(&b' ')).filter(|command| !command.is_empty()));
    }
    main_record(json, number, fields)
}

fn event(json: &Json<'_>, number: u32) -> Vec<OwnedRecord> {
    let data = if json.get("record_type").is_some() { "data" } else { "auditd.data" };
    let mut fields = Gathered::below(json, data);
    fields.split_off("argc socket_family socket_addr socket_port socket_path socket_saddr socket_flow");
    fields.add_process_and_user(json);
    let outcome = json.text("auditd.result result event.outcome").filter(|outcome| *outcome != b"unknown");
    let keys: Vec<_> = list(json, "tags").into_iter().filter(|tag| !is_among(SHIPPER_TAGS, tag)).collect();
    fields.add("key", (!keys.is_empty()).then(|| keys.join(&KEY_SEPARATOR)));
    let is_call = type_name(number) == b"SYSCALL";
    if !is_call && fields.get("syscall").and(fields.get("a0")).is_none() {
        fields.add("res", outcome.map(|outcome| result(number, outcome)));
        return vec![main_record(json, number, fields)];
    }

    let paths = json.get("auditd.paths").or_else(|| json.get("paths")).map_or(&[][..], Json::items);
    fields.add("success", outcome.map(|outcome| if outcome == b"success" { &b"yes"[..] } else { b"no" }));
    fields.add("items", Some(paths.len().to_string().into_bytes()));
    fill_in_omitted(&mut fields);
    let directory = fields.take("cwd");
    let mut records = Vec::new();
    if is_call {
        for (kind, keys) in LESSER_RECORDS {
            if keys.split(' ').next().and_then(|first| fields.get(first)).is_some() {
                records.push(record(kind, fields.split_off(keys), keys));
            }
        }
        records.insert(0, record("SYSCALL", fields, CALL));
    } else {
        let call = record("SYSCALL", fields.split_off(CALL), CALL);
        fields.add("res", fields.get("result").map(|outcome| result(number, outcome).to_vec()));
        fields.take("result");
        records = vec![main_record(json, number, fields), call];
    }
    records.extend(json.get("process.args").map(|_| program(json, None)));
    records.extend(
        address(json, data).map(|address| only("SOCKADDR", |body| body.raw(b"saddr", hex(&address)))),
    );
    records.extend(directory.map(|directory| only("CWD", |body| body.text(b"cwd", &directory))));
    records.extend(paths.iter().map(path));
    records.extend(json.text("process.title").map(|title| {
        let title: Vec<u8> = title.iter().map(|&byte| if byte == b' ' { 0 } else { byte }).collect();
        only("PROCTITLE", |body| body.text(b"proctitle", &title))
    }));
    records
}

/// Auditbeat leaves out what is unset, and the effective user when it is the real one.
fn fill_in_omitted(fields: &mut Gathered<'_>) {
    fields.add("auid", Some(UNSET.as_bytes()));
    fields.add("ses", Some(UNSET.as_bytes()));
    fields.add("key", Some(&b"(null)"[..]));
    if fields.get("suid").is_some() {
        fields.add("euid", fields.get("uid").map(Vec::from));
    }
}

fn is_from_a_program(number: u32) -> bool {
    matches!(number, 1005 | 1100..1200 | 2100..3000)
}

/// Programs and auditd spell a result out; the kernel gives a digit.
fn result(number: u32, outcome: &[u8]) -> &'static [u8] {
    match (is_from_a_program(number) || (1200..1300).contains(&number), matches!(outcome, b"success" | b"1"))
    {
        (true, true) => b"success",
        (true, false) => b"failed",
        (false, true) => b"1",
        (false, false) => b"0",
    }
}

fn main_record(json: &Json<'_>, number: u32, mut fields: Gathered<'_>) -> OwnedRecord {
    let kind = type_name(number);
    let mut body = Body::default();
    if let (Some(result), Some(permissions)) = (fields.take("seresult"), fields.take("seperms")) {
        body.prose(&decision(&result, &permissions.split(|&byte| byte == b',').collect::<Vec<_>>()));
    }
    if (is_from_a_program(number) || kind == b"LOGIN") && json.get("user.ids").is_none() {
        // For logins and account changes, Beats put the login user where the sender's ids were.
        if fields.get("uid").is_none() || fields.get("uid") == fields.get("auid") || kind == b"LOGIN" {
            fields.take("uid");
        }
        fields.take("euid");
    }
    if is_from_a_program(number) {
        let mut message = std::mem::take(&mut body);
        fields.add("addr", json.text("source.address source.ip").map(Vec::from));
        fields.split_off(SENDER).write(&mut body, SENDER);
        fields.write(&mut message, MESSAGE);
        body.message(b"", message);
    } else {
        fields.write(&mut body, OTHER);
    }
    body.finish(kind)
}

fn record(kind: impl Into<Vec<u8>>, fields: Gathered<'_>, order: &str) -> OwnedRecord {
    only(kind, |body| fields.write(body, order))
}

fn only(kind: impl Into<Vec<u8>>, write: impl FnOnce(&mut Body)) -> OwnedRecord {
    let mut body = Body::default();
    write(&mut body);
    body.finish(kind)
}

fn path(item: &Json<'_>) -> OwnedRecord {
    let mut fields = Gathered::below(item, "");
    let label = fields.take_label("obj_");
    fields.add("obj", label);
    fields.add("name", Some(&b"(null)"[..]));
    record("PATH", fields, PATH)
}

/// Filebeat leaves the arguments that it did not gather, such as the pieces of a long one, as they were logged.
fn program(json: &Json<'_>, logged: Option<Gathered<'_>>) -> OwnedRecord {
    let arguments = list(json, "process.args");
    only("EXECVE", |body| match logged {
        Some(logged) if arguments.is_empty() => logged.write(body, "argc"),
        _ => write_arguments(body, &arguments),
    })
}

pub fn write_arguments(body: &mut Body, arguments: &[&[u8]]) {
    body.raw(b"argc", arguments.len().to_string());
    for (index, argument) in arguments.iter().enumerate() {
        body.text(format!("a{index}").as_bytes(), argument);
    }
}

fn address(json: &Json<'_>, data: &str) -> Option<Vec<u8>> {
    let part = |name| json.text(&format!("{data}.socket.{name} {data}.socket_{name}"));
    let peer = |side| socket::inet(json.text(&format!("{side}.ip"))?, json.text(&format!("{side}.port"))?);
    part("saddr")
        .and_then(unhex)
        .or_else(|| socket::inet(part("addr")?, part("port")?))
        .or_else(|| part("path").or_else(|| json.text("destination.path source.path")).map(socket::unix))
        .or_else(|| peer("destination").or_else(|| peer("source")))
}

fn list<'j>(json: &'j Json<'_>, path: &str) -> Vec<&'j [u8]> {
    json.get(path).into_iter().flat_map(Json::items).filter_map(Json::as_bytes).collect()
}
