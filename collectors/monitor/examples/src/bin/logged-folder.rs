//! `logged-folder FOLDER POLICY` prints each access to the folder that the policy does not allow,
//! as Wee's logging and auditing file system, LAFS, does. See `logged-folder.policy.toml`.

use std::error::Error;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::UNIX_EPOCH;
use std::{env, fs};

use sealtrace_monitor_client::{Event, FileId, Monitor, Ops, Processes, Report, Rule, Spec};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Policy {
    #[serde(default)]
    allow: Vec<Allowance>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Allowance {
    uids: Option<Vec<u32>>,
    programs: Option<Vec<Program>>,
    on: Option<Operations>,
    hours: Option<Hours>,
}

/// A program is known by its file, as a process can call itself anything.
#[derive(Deserialize)]
#[serde(try_from = "PathBuf")]
struct Program(FileId);

impl TryFrom<PathBuf> for Program {
    type Error = String;
    fn try_from(path: PathBuf) -> Result<Self, String> {
        let file = fs::metadata(&path).map_err(|error| format!("{path:?}: {error}"))?;
        Ok(Self(FileId { device: file.dev(), inode: file.ino() }))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Vec<String>")]
struct Operations(Ops);

impl TryFrom<Vec<String>> for Operations {
    type Error = String;
    fn try_from(names: Vec<String>) -> Result<Self, String> {
        let named = |name: &String| {
            let op = Ops::from_name(name).filter(|op| Ops::FILE.contains(*op));
            op.ok_or_else(|| format!("a file has no operation {name:?}"))
        };
        // An open is judged by what it is for.
        names.iter().try_fold(Ops::OPEN, |ops, name| Ok(ops | named(name)?)).map(Self)
    }
}

#[derive(Deserialize)]
#[serde(try_from = "[u64; 2]")]
struct Hours(u64, u64);

impl TryFrom<[u64; 2]> for Hours {
    type Error = &'static str;
    fn try_from([from, until]: [u64; 2]) -> Result<Self, Self::Error> {
        if from.max(until) <= 24 { Ok(Self(from, until)) } else { Err("hours run from 0 to 24") }
    }
}

impl Hours {
    fn contain(&self, event: &Event) -> bool {
        let Some(since) = event.time.and_then(|time| time.duration_since(UNIX_EPOCH).ok()) else {
            return false;
        };
        let (&Self(from, until), hour) = (self, since.as_secs() / 3600 % 24);
        if from <= until { (from..until).contains(&hour) } else { !(until..from).contains(&hour) }
    }
}

impl Allowance {
    fn fits(&self, event: &Event) -> bool {
        let is_user = |uid: &u32| event.user.is_some_and(|user| user.effective == *uid);
        let is_program = |program: &Program| event.program == Some(program.0);
        self.uids.as_ref().is_none_or(|uids| uids.iter().any(is_user))
            && self.programs.as_ref().is_none_or(|programs| programs.iter().any(is_program))
            && self.on.as_ref().is_none_or(|allowed| allowed.0.contains(event.ops))
            && self.hours.as_ref().is_none_or(|hours| hours.contain(event))
    }
}

fn read_policy(path: &Path) -> Result<Policy, String> {
    let text = fs::read_to_string(path).map_err(|error| format!("cannot read {path:?}: {error}"))?;
    toml::from_str(&text).map_err(|error| {
        let line = text[..error.span().map_or(0, |span| span.start)].split('\n').count();
        format!("in {path:?}, line {line}: {}", error.message())
    })
}

fn log(folder: &Path, policy: &Policy) -> Result<(), Box<dyn Error>> {
    let spec = Spec::new(Processes::All).name("logged-folder").rule(Rule::tree(folder, Ops::FILE));
    let mut monitor = Monitor::create(&spec)?;
    monitor.narrowed().iter().for_each(|narrowing| eprintln!("logged-folder: {narrowing:?}"));
    eprintln!("Watching {folder:?}.");
    loop {
        match monitor.receive()? {
            Report::Event(event) if policy.allow.iter().any(|allowance| allowance.fits(&event)) => {}
            Report::Event(event) => writeln!(io::stdout(), "{}", event.to_json())?,
            Report::RuleRemoved(_) => return Err("the folder was deleted".into()),
            other => eprintln!("logged-folder: {other:?}"),
        }
    }
}

fn main() -> ExitCode {
    let outcome = match &env::args_os().skip(1).map(PathBuf::from).collect::<Vec<_>>()[..] {
        [folder, policy] => read_policy(policy).map_err(Into::into).and_then(|policy| log(folder, &policy)),
        _ => Err("give a folder and a policy file".into()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("logged-folder: {error}.");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}
