//! The client's specifications and events, as the records that are sealed.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::time::{SystemTime, UNIX_EPOCH};

use sealtrace_events::monitor::{self, Hit, Report, Specification, Tag, VERSION};
use sealtrace_events::text::{lossless, push_hex};
use sealtrace_monitor_client::{
    Action, Event, Fields, FileId, Id, Ids, Object, Processes, Rule, Scope, Spec,
};

use super::Owner;
use super::users::Users;

/// With these, no record can pass `monitor::LONGEST_RECORD`, however much of it JSON has to escape.
const LONGEST_TEXT: usize = 4096;
const MOST_DATA_BYTES: usize = 8192;
const MOST_RULE_BYTES: usize = 16 << 10;

pub fn micros(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as i64)
}

pub fn clipped(mut text: String, most_bytes: usize) -> String {
    if text.len() > most_bytes {
        text.truncate(text.floor_char_boundary(most_bytes));
        text.push('…');
    }
    text
}

fn text(name: impl AsRef<OsStr>) -> String {
    clipped(lossless(name.as_ref().as_bytes()).into_owned(), LONGEST_TEXT)
}

pub fn report(id: String, owner: &Owner, spec: &Spec, users: &Users) -> Report {
    let (name, owner_name) = (spec.name.clone(), users.name(owner.uid));
    Report {
        version: VERSION,
        monitor: Tag { id, name, owner: owner.uid, owner_name, alert: spec.alert },
        started: micros(SystemTime::now()),
        pid: owner.pid,
        executable: text(&owner.executable),
        seal: spec.seal,
        enabled: true,
        ..Report::default()
    }
}

pub fn specification(spec: &Spec, users: &Users) -> Specification {
    let mut bytes = 0;
    let rules = spec.rules.iter().map(rule).take_while(|rule| {
        bytes += rule.path.as_ref().map_or(0, String::len);
        bytes <= MOST_RULE_BYTES
    });
    let rules: Vec<_> = rules.collect();
    let processes = clipped(words(&spec.processes, users, false), LONGEST_TEXT);
    Specification { processes, more_rules: (spec.rules.len() - rules.len()) as u32, rules }
}

fn rule(rule: &Rule) -> monitor::Rule {
    let mut sealed = monitor::Rule {
        ops: rule.ops.names().map(Into::into).collect(),
        data: rule.fields.contains(Fields::DATA),
        synchronous: rule.synchronous,
        droppable: rule.droppable,
        ..monitor::Rule::default()
    };
    if let Object::File(path, scope) = &rule.object {
        let scope = match scope {
            Scope::Below => "below",
            Scope::Tree => "tree",
            Scope::Ignore => "ignore",
            _ => "itself",
        };
        (sealed.path, sealed.scope) = (Some(text(path)), Some(scope.into()));
    } else if let Object::Socket(network, ports) = &rule.object {
        (sealed.network, sealed.ports) = (Some(network.to_string()), Some([*ports.start(), *ports.end()]));
    }
    sealed
}

fn words(processes: &Processes, users: &Users, is_part: bool) -> String {
    let joined = |parts: &[Processes], word: &str| {
        let is_several = parts.len() > 1;
        let parts: Vec<_> = parts.iter().map(|part| words(part, users, is_part || is_several)).collect();
        if is_part && is_several { format!("({})", parts.join(word)) } else { parts.join(word) }
    };
    let which = |id: &Id| match id {
        Id::Real => "",
        Id::Effective => "effective ",
        Id::Saved => "saved ",
        Id::FileSystem => "file-system ",
    };
    match processes {
        Processes::All => "all processes".into(),
        Processes::User(id, uid) => {
            format!("processes of {}user {}", which(id), users.name(*uid).unwrap_or(uid.to_string()))
        }
        Processes::Group(id, gid) => format!("processes of {}group {gid}", which(id)),
        Processes::Pid(pid) => format!("process {pid}"),
        Processes::DescendantsOf(pid) => format!("descendants of process {pid}"),
        Processes::Executable(path) => format!("processes that run {}", text(path)),
        Processes::And(parts) if parts.is_empty() => "all processes".into(),
        Processes::Or(parts) if parts.is_empty() => "no process".into(),
        Processes::And(parts) => match &parts[..] {
            [first, Processes::Not(second)] if !is_part => {
                format!("{}, but not {}", words(first, users, true), words(second, users, true))
            }
            _ => joined(parts, " that are also "),
        },
        Processes::Or(parts) => joined(parts, " or "),
        Processes::Not(part) => format!("all but {}", words(part, users, true)),
        other => format!("{other:?}"),
    }
}

pub fn hit(tag: &Tag, event: &Event, users: &Users) -> Hit {
    let ids = |ids: Ids| [ids.real, ids.effective, ids.saved, ids.file_system];
    let data = event.data.as_deref().map(|data| &data[..data.len().min(MOST_DATA_BYTES)]);
    let (arguments, data) = if event.action == Action::Exec { (data, None) } else { (None, data) };
    Hit {
        version: VERSION,
        time: micros(event.time.unwrap_or_else(SystemTime::now)),
        monitor: tag.clone(),
        rule: event.rule as u32,
        action: event.action.name().into(),
        ops: event.ops.names().map(Into::into).collect(),
        truncated: event.truncated || event.data.as_ref().is_some_and(|data| data.len() > MOST_DATA_BYTES),
        withheld: event.withheld,
        pid: event.pid,
        tid: event.tid,
        uids: event.user.map(ids),
        gids: event.group.map(ids),
        user_name: event.user.and_then(|ids| users.name(ids.real)),
        command: event.command.as_ref().map(text),
        program: event.program.map(file),
        file: event.file.map(file),
        path: event.path.as_ref().map(text),
        new_path: event.new_path.as_ref().map(text),
        // JSON's numbers are exact only so far, and a length is the watched program's choice.
        size: event.size.filter(|&size| size < 1 << 53),
        mode: event.mode,
        address: event.address,
        protocol: event.protocol,
        other_pid: event.other_pid,
        signal: event.signal,
        exit_code: event.exit_code,
        arguments: arguments.map(|joined| {
            let each = joined.strip_suffix(b"\0").unwrap_or(joined).split(|&byte| byte == 0);
            each.map(|argument| lossless(argument).into_owned()).collect()
        }),
        data: data.map(|data| {
            let mut hex = Vec::with_capacity(2 * data.len());
            push_hex(&mut hex, data);
            String::from_utf8(hex).expect("hex is ASCII")
        }),
    }
}

fn file(FileId { device, inode }: FileId) -> String {
    format!("{:02x}:{:02x} {inode}", rustix::fs::major(device), rustix::fs::minor(device))
}
