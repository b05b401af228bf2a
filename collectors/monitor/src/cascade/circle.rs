//! A monitor's circle: its process, and those that its output flows through. Watching one of those would feed
//! the monitor its own output, and holding one would stop the monitor from ever catching up.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use sealtrace_monitor_client::{Id, Processes};

use crate::process::{self, Status};

const LARGEST_CIRCLE: usize = 16;

/// A process, as it was when it was found. It holds no descriptor, since a client's thread has its own table.
pub struct Member {
    pub status: Status,
    pub executable: PathBuf,
    ancestors: Vec<u32>,
}

impl Member {
    pub fn find(pid: u32) -> Option<Self> {
        let status = Status::of(pid)?;
        let executable = process::link(pid, "exe").unwrap_or_default();
        Some(Self { executable, ancestors: status.ancestors(), status })
    }

    /// A forecast. The kernel decides, and knows an orphan's ancestors too.
    pub fn meets(&self, condition: &Processes) -> bool {
        let place = |id: &Id| match id {
            Id::Real => 0,
            Id::Effective => 1,
            Id::Saved => 2,
            Id::FileSystem => 3,
        };
        match condition {
            Processes::User(id, uid) => self.status.uids[place(id)] == *uid,
            Processes::Group(id, gid) => self.status.gids[place(id)] == *gid,
            Processes::Pid(pid) => self.status.pid == *pid,
            Processes::DescendantsOf(pid) => self.ancestors.contains(pid),
            Processes::Executable(path) => self.executable == *path,
            Processes::And(parts) => parts.iter().all(|part| self.meets(part)),
            Processes::Or(parts) => parts.iter().any(|part| self.meets(part)),
            Processes::Not(part) => !self.meets(part),
            _ => true,
        }
    }
}

/// The monitor's process first; then whichever of the processes that `admit` accepts read its standard output
/// or error, through pipes or a terminal, however indirectly.
pub fn circle_of(pid: u32, admit: impl Fn(&Status) -> bool) -> Vec<Member> {
    let mut circle = vec![pid];
    let mut readers: Option<Vec<(PathBuf, u32)>> = None;
    let ancestors = Status::of(pid).map(|status| status.ancestors()).unwrap_or_default();
    let mut next = 0;
    while let Some(&writer) = circle.get(next) {
        next += 1;
        let outputs = ["fd/1", "fd/2"].into_iter().filter_map(|name| process::link(writer, name));
        for output in outputs.filter(|output| is_pipe(output) || output.starts_with("/dev/pts")) {
            for (input, reader) in readers.get_or_insert_with(|| all_readers(&admit)) {
                // Anyone can make a terminal of the same name, but a real one started the monitor.
                let is_reader = *input == output && (is_pipe(input) || ancestors.contains(reader));
                if is_reader && !circle.contains(reader) && circle.len() < LARGEST_CIRCLE {
                    circle.push(*reader);
                }
            }
        }
    }
    circle.into_iter().filter_map(Member::find).collect()
}

fn all_readers(admit: impl Fn(&Status) -> bool) -> Vec<(PathBuf, u32)> {
    let admitted = process::all().into_iter().filter(|&pid| Status::of(pid).is_some_and(|one| admit(&one)));
    let inputs =
        |pid| process::descriptors(pid).into_iter().filter_map(move |fd| Some((input(pid, fd)?, pid)));
    admitted.flat_map(inputs).collect()
}

/// What a writer's descriptor is called, if this one gets what is written there.
fn input(pid: u32, fd: u32) -> Option<PathBuf> {
    let target = process::link(pid, &format!("fd/{fd}"))?;
    if is_pipe(&target) {
        // The link's own mode tells how the descriptor was opened.
        let mode = fs::symlink_metadata(format!("/proc/{pid}/fd/{fd}")).ok()?.permissions().mode();
        return (mode & 0o400 != 0).then_some(target);
    }
    if target.as_os_str() != "/dev/ptmx" && target.as_os_str() != "/dev/pts/ptmx" {
        return None;
    }
    let details = fs::read_to_string(format!("/proc/{pid}/fdinfo/{fd}")).ok()?;
    let index = details.lines().find_map(|line| line.strip_prefix("tty-index:"))?;
    Some(format!("/dev/pts/{}", index.trim()).into())
}

fn is_pipe(target: &std::path::Path) -> bool {
    target.as_os_str().as_encoded_bytes().starts_with(b"pipe:[")
}
