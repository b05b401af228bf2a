//! The two lists, as text and as JSON. All their words are the guest's, and may be hostile.

use std::fmt;

use sealtrace_vmm::managed::{Holder, HolderKind, Set};
use serde::Serialize;

use super::arguments::View;
use super::watching::shown_time;
use crate::error::printable;
use crate::run::counted;

pub const ABANDONED: &str = "Too much holds classified data for the tracer to list, so these lists have stopped \
                             and every call is sealed instead; ask the server for the views.";
const LONGEST_COMMAND: usize = 50;
const NANOS_PER_MILLI: i64 = 1_000_000;

#[derive(Serialize)]
pub struct Lists {
    host: String,
    classified: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ever: Option<Vec<Row>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    current: Option<Vec<Row>>,
    truncated: bool,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Row {
    kind: HolderKind,
    /// A file's latest path, a process's name or a socket's peer.
    label: String,
    /// In `current`, those that the file has now.
    paths: Vec<String>,
    device: Option<String>,
    inode: Option<String>,
    pid: Option<u32>,
    executable: Option<String>,
    command: Option<String>,
    since: String,
    ended: Option<String>,
    holds: bool,
    /// The classified files whose data it has.
    from: Vec<String>,
}

impl Lists {
    pub fn of(host: &str, set: &Set, only: Option<View>) -> Self {
        let rows = |view| {
            let holders = set.ever().iter().filter(|holder| view == View::Ever || holder.holds());
            only.is_none_or(|only| only == view).then(|| holders.map(|it| Row::of(it, set, view)).collect())
        };
        let mut notes = Vec::new();
        if set.forgotten > 0 {
            let count = set.forgotten;
            notes
                .push(format!("`ever` lacks {count} that no longer hold the data; the sealed log has them."));
        }
        notes.extend(set.is_abandoned.then(|| ABANDONED.into()));
        let (ever, current, truncated) = (rows(View::Ever), rows(View::Current), !notes.is_empty());
        if set.gaps > 0 {
            let gaps = counted(set.gaps, "gap");
            notes.push(format!("The log has {gaps}; these lists lack what the guest did meanwhile."));
        }
        Self { host: host.into(), classified: set.registered.clone(), ever, current, truncated, notes }
    }

    pub fn note(&mut self, sentence: String) {
        self.notes.push(sentence);
    }
}

impl Row {
    fn of(holder: &Holder, set: &Set, view: View) -> Self {
        let former = holder.former_paths.iter().filter(|_| view == View::Ever);
        let paths: Vec<_> = former.chain(&holder.paths).cloned().collect();
        let time = |millis| shown_time(millis * NANOS_PER_MILLI);
        Self {
            kind: holder.kind,
            label: paths.last().or(holder.label.as_ref()).map_or(holder.kind.name(), String::as_str).into(),
            paths,
            device: holder
                .inode
                .map(|inode| format!("{:02x}:{:02x}", inode.device.major, inode.device.minor)),
            inode: holder.inode.map(|inode| inode.number.to_string()),
            pid: holder.pid,
            executable: holder.executable.clone(),
            command: holder.command.clone(),
            since: time(holder.since),
            ended: holder.ended.map(time),
            holds: holder.holds(),
            from: set.sources(holder).map(String::from).collect(),
        }
    }

    fn cells(&self) -> [String; 8] {
        let mut command = self.command.clone().unwrap_or_default();
        if let Some((end, _)) = command.char_indices().nth(LONGEST_COMMAND) {
            command.replace_range(end.., "...");
        }
        [
            self.since.clone(),
            self.kind.name().into(),
            if self.paths.is_empty() { self.label.clone() } else { self.paths.join(", ") },
            self.inode.clone().unwrap_or_default(),
            self.pid.map(|pid| pid.to_string()).unwrap_or_default(),
            command,
            if self.holds { "holds it" } else { "gone" }.into(),
            self.from.join(", "),
        ]
        .map(|cell| printable(&cell))
    }
}

fn summary(rows: &[Row]) -> String {
    let count = |kind| rows.iter().filter(|row| row.kind == kind).count() as u64;
    let processes = count(HolderKind::Process);
    let mut parts = vec![format!("{processes} process{}", if processes == 1 { "" } else { "es" })];
    parts.push(counted(count(HolderKind::File), "file"));
    for kind in [HolderKind::Pipe, HolderKind::Socket].into_iter().filter(|&kind| count(kind) > 0) {
        parts.push(counted(count(kind), kind.name()));
    }
    parts.join(", ")
}

fn table(out: &mut fmt::Formatter<'_>, rows: &[Row]) -> fmt::Result {
    /// One long path must not push every row apart.
    const WIDEST: usize = 60;
    let heading = ["Since", "Kind", "What", "Inode", "PID", "Command", "Now", "Data of"].map(String::from);
    let lines: Vec<_> = [heading].into_iter().chain(rows.iter().map(Row::cells)).collect();
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count().min(WIDEST)).max();
    let widths: Vec<_> = (0..8).filter_map(width).collect();
    for line in &lines {
        let cells: Vec<_> = line.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")).collect();
        writeln!(out, "  {}", cells.join("  ").trim_end())?;
    }
    Ok(())
}

impl fmt::Display for Lists {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (title, rows) in [("Ever held the data", &self.ever), ("Currently holds it", &self.current)] {
            let Some(rows) = rows else { continue };
            writeln!(out, "{title} on {}: {}", printable(&self.host), summary(rows))?;
            if !rows.is_empty() {
                table(out, rows)?;
            }
            writeln!(out)?;
        }
        write!(out, "Classified: {}", printable(&self.classified.join(", ")))?;
        self.notes.iter().try_for_each(|note| write!(out, "\n{note}"))
    }
}
