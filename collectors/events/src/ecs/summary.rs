//! `message`: an event in plain words.

use serde_json::Value as Json;

use super::document::Flat;
use super::outcome::seccomp_action;
use super::{Activity, files, template};
use crate::{Call, Event, vocabulary};

const EINPROGRESS: u32 = 115;
const TAKE_A_DIRECTORY: [&str; 7] =
    ["faccessat", "faccessat2", "fchmodat", "fchmodat2", "fchownat", "fstatat64", "futimesat"];

pub(super) fn summary(event: &Event<'_>, activity: &Activity<'_>, flat: &Flat) -> String {
    let call = event.call.unwrap_or_default();
    let words = Words { flat, call, open_flags: files::open_flags(&call, event) };
    let (leading, of_call) = activity.meanings();
    let errno = words.call.errno();
    // A connection that does not block "fails" like this, and goes on.
    let is_under_way = errno == Some(EINPROGRESS);
    let failed = words.field("event.outcome").as_deref() == Some("failure") && !is_under_way;
    let mut sentence = template::fill(leading.sentence, failed, &|name| words.get(name));
    // A program's start is too important to be hidden behind a record about it.
    if let Some(of_call) = of_call.filter(|_| !failed && event.record("EXECVE").is_some()) {
        sentence.extend(["; ", &template::fill(of_call.sentence, false, &|name| words.get(name))]);
    }
    if let Some(description) = errno.and_then(vocabulary::errno_description) {
        sentence.extend([" (", &description[..1].to_lowercase(), &description[1..], ")"]);
    }
    sentence
}

struct Words<'a> {
    flat: &'a Flat,
    call: Call<'a>,
    open_flags: Option<u64>,
}

impl Words<'_> {
    /// A name in a sentence is one of these phrases, a field, or a key of `auditd.data`.
    fn get(&self, name: &str) -> Option<String> {
        let or = |phrase: Option<String>, fallback: &str| phrase.or_else(|| Some(fallback.into()));
        match name {
            "User" => self.user().or_else(|| self.get("Program")),
            "Program" => or(self.program(), "a process"),
            "Command" => self.command(),
            "File" => or(self.file(), "a file"),
            "Descriptor" => or(self.descriptor(), "a descriptor"),
            "Peer" => self.peer(),
            "Account" => self.named("user.target.", "uid"),
            "Group" => self.named("group.", "gid"),
            "Login" => self.named("user.audit.", "uid"),
            "Credential" => Some(self.credential().into()),
            "Access" => self.access().map(Into::into),
            "Mode" => self.mode(),
            "Bytes" => {
                self.result().map(|count| format!("{count} byte{}", if count == 1 { "" } else { "s" }))
            }
            "Result" => self.result().map(|result| result.to_string()),
            "First" => self.call.int(0).map(|argument| argument.to_string()),
            "Second" => self.call.int(1).map(|argument| argument.to_string()),
            "Signal" => self.signal(),
            "Setting" => self.setting(),
            "Monitor" | "Watched" | "Watches" | "Use" | "Size" | "Address" => self.of_monitor(name),
            "Seccomp" => {
                or(self.data("code").and_then(|code| Some(seccomp_action(&code)?.0.into())), "caught")
            }
            _ if name.contains('.') || name == "tags" => self.field(name),
            _ => self.data(name),
        }
    }

    fn field(&self, name: &str) -> Option<String> {
        self.flat.values(name).first().map(text)
    }

    fn data(&self, key: &str) -> Option<String> {
        self.field(&format!("auditd.data.{key}"))
    }

    fn named(&self, prefix: &str, unit: &str) -> Option<String> {
        let id = || self.field(&format!("{prefix}id")).map(|id| format!("{unit} {id}"));
        self.field(&format!("{prefix}name")).or_else(id)
    }

    fn user(&self) -> Option<String> {
        let current = self.named("user.effective.", "uid").or_else(|| self.named("user.", "uid"));
        match (self.named("user.audit.", "uid"), current) {
            (Some(login), Some(current)) if login != current => Some(format!("{login} as {current}")),
            (login, current) => current.or(login),
        }
    }

    fn program(&self) -> Option<String> {
        let file_name = || Some(self.field("process.executable")?.rsplit('/').next()?.to_owned());
        let by_pid = || Some(format!("process {}", self.field("process.pid")?));
        self.field("process.name").or_else(file_name).or_else(by_pid)
    }

    fn command(&self) -> Option<String> {
        let quoted = |argument: String| match argument.is_empty() || argument.contains([' ', '\'']) {
            true => format!("'{}'", argument.replace('\'', "'\"'\"'")),
            false => argument,
        };
        let arguments: Vec<_> = self.flat.values("process.args").iter().map(text).map(quoted).collect();
        (!arguments.is_empty()).then(|| arguments.join(" "))
    }

    fn file(&self) -> Option<String> {
        // `fchmod` and its kin take a descriptor in place of a name.
        let takes_descriptor = |name: &&str| name.starts_with('f') && !TAKE_A_DIRECTORY.contains(name);
        self.field("file.path")
            .or_else(|| self.call.name.filter(takes_descriptor).and_then(|_| self.descriptor()))
    }

    fn descriptor(&self) -> Option<String> {
        let is_plausible = |descriptor: &u64| *descriptor < 1 << 20 && self.call.name != Some("socketcall");
        let number = || self.call.args[0].filter(is_plausible).map(|number| format!("descriptor {number}"));
        let fields = ["sealtrace.descriptor", "sealtrace.object.path", "sealtrace.object.remote"];
        fields.iter().find_map(|field| self.field(field)).or_else(number)
    }

    fn peer(&self) -> Option<String> {
        match (self.data("socket.addr"), self.data("socket.port")) {
            (Some(ip), Some(port)) if ip.contains(':') => Some(format!("[{ip}]:{port}")),
            (Some(ip), Some(port)) => Some(format!("{ip}:{port}")),
            _ => self
                .data("socket.path")
                .or_else(|| self.data("socket.family").filter(|name| name == "netlink")),
        }
    }

    /// What an authentication checked.
    fn credential(&self) -> &'static str {
        let is_sshd = self.program().is_some_and(|program| program.starts_with("sshd"));
        let is_password = |grantors: String| grantors.contains("pam_unix");
        match self.data("op").as_deref() {
            Some("password") => "a password",
            // sshd asks PAM only about passwords and challenges.
            Some("PAM:authentication") if is_sshd || self.data("grantors").is_some_and(is_password) => {
                "a password"
            }
            Some("pubkey" | "pubkey_auth" | "key") => "a key",
            _ => "credentials",
        }
    }

    fn access(&self) -> Option<&'static str> {
        ["reading", "writing", "reading and writing"].get(self.open_flags? as usize & 3).copied()
    }

    fn mode(&self) -> Option<String> {
        let index = if self.call.name?.starts_with("fchmodat") { 2 } else { 1 };
        Some(format!("{:04o}", self.call.args[index]? & 0o7777))
    }

    fn result(&self) -> Option<i64> {
        self.call.exit.filter(|_| !self.call.failed())
    }

    fn signal(&self) -> Option<String> {
        let argument = || self.call.int(if self.call.name? == "tgkill" { 2 } else { 1 });
        let number = self.data("sig").map_or_else(argument, |logged| logged.parse().ok())?;
        let name = u32::try_from(number).ok().and_then(vocabulary::signal_name);
        Some(name.map_or_else(|| format!("signal {number}"), Into::into))
    }

    fn of_monitor(&self, name: &str) -> Option<String> {
        let own = |key: &str| self.field(&format!("sealtrace.monitor.{key}"));
        let all = |key: &str| self.flat.values(&format!("sealtrace.monitor.{key}")).iter().map(text);
        let phrase = match name {
            "Monitor" => {
                let owner = self.named("sealtrace.monitor.owner.", "uid");
                owner
                    .zip(own("name"))
                    .map_or("a monitor".into(), |(owner, name)| format!("{owner}'s monitor “{name}”"))
            }
            "Watched" => {
                let inode = || Some(format!("inode {}", self.field("file.inode")?));
                self.field("file.path").or_else(inode).unwrap_or("a file".into())
            }
            "Watches" => all("watches").collect::<Vec<_>>().join("; "),
            "Use" => {
                let uses = [("read", "reading"), ("write", "writing"), ("execute", "running")];
                let uses = uses.iter().filter(|(op, _)| all("ops").any(|own| own == *op));
                uses.map(|(_, words)| *words).collect::<Vec<_>>().join(" and ")
            }
            "Size" => own("size").map(|size| format!("{size} byte{}", if size == "1" { "" } else { "s" }))?,
            _ => ["destination", "source", "server"].iter().find_map(|side| {
                let (ip, port) = (self.field(&format!("{side}.ip"))?, self.field(&format!("{side}.port"))?);
                Some(if ip.contains(':') { format!("[{ip}]:{port}") } else { format!("{ip}:{port}") })
            })?,
        };
        Some(phrase).filter(|phrase| !phrase.is_empty())
    }

    /// The kernel's audit setting that a record changes.
    fn setting(&self) -> Option<String> {
        ["enabled", "pid", "failure", "rate_limit", "backlog_limit", "backlog_wait_time"]
            .iter()
            .find_map(|name| Some(format!("audit_{name} to {}", self.data(&format!("audit_{name}"))?)))
    }
}

fn text(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}
