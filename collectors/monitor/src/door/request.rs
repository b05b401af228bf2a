//! Gathers all that the broker needs to know to create a monitor.

use std::collections::HashMap;
use std::fs;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use rustix::fs::{OFlags, fcntl_getfl};
use sealtrace_monitor_client::{Object, Processes, Spec};

use super::Caller;
use crate::cascade::{Member, circle_of};
use crate::probe::Identify;
use crate::process::{self, Status};

pub struct Application<File> {
    pub caller: Arc<Caller>,
    /// Its paths are the kernel's names for the descriptors, no longer the client's.
    pub spec: Spec,
    pub files: Vec<File>,
    pub circle: Vec<Member>,
    /// The processes to seize ahead, so that no synchronous event has to stop them visibly.
    pub to_follow: Vec<u32>,
    /// Dropped, with its clones, once they are seized.
    pub followed: Sender<()>,
}

impl<File> Application<File> {
    pub(super) fn prepare(
        caller: Arc<Caller>,
        mut spec: Spec,
        descriptors: &[OwnedFd],
        identify: &Identify<File>,
        followed: Sender<()>,
    ) -> Result<Self, String> {
        spec.check().map_err(|error| error.to_string())?;
        let (paths, sent) = (spec.paths().count(), descriptors.len());
        if sent < paths {
            return Err(format!("{sent} descriptors came for {paths} paths; send one for each"));
        }
        if !descriptors.iter().all(|file| fcntl_getfl(file).is_ok_and(|flags| flags.contains(OFlags::PATH))) {
            return Err("a descriptor was not opened with O_PATH; open each that way".into());
        }
        let files = descriptors.iter().map(|file| identify(file.as_fd())).collect::<Result<_, _>>()?;
        let name = |file: &OwnedFd| fs::read_link(format!("/proc/thread-self/fd/{}", file.as_raw_fd())).ok();
        let names = descriptors[..paths].iter().map(name).collect::<Option<Vec<_>>>();
        let mut names = names.ok_or("a file's path is too long; watch a folder above it")?.into_iter();
        rename_programs(&mut spec.processes, &mut names);
        for rule in &mut spec.rules {
            if let Object::File(path, _) = &mut rule.object {
                *path = names.next().unwrap_or_default();
            }
        }
        let circle = circle_of(caller.process.pid, |status| status.may_be_seen_by(caller.uid));
        let is_synchronous = spec.rules.iter().any(|rule| rule.synchronous);
        let mut to_follow = if is_synchronous {
            [named(&spec.processes), matching(&spec.processes, caller.uid, &circle)].concat()
        } else {
            Vec::new()
        };
        // Anyone can name another's processes, whose lane must not be kept busy by that.
        to_follow.retain(|&pid| Status::of(pid).is_some_and(|status| status.may_be_held_by(caller.uid)));
        Ok(Self { caller, spec, files, circle, to_follow, followed })
    }
}

fn rename_programs(condition: &mut Processes, names: &mut impl Iterator<Item = PathBuf>) {
    match condition {
        Processes::Executable(path) => *path = names.next().unwrap_or_default(),
        Processes::And(parts) | Processes::Or(parts) => {
            parts.iter_mut().for_each(|part| rename_programs(part, names));
        }
        Processes::Not(part) => rename_programs(part, names),
        _ => {}
    }
}

/// The running processes that meet the condition. None where root watches the whole host, which would send
/// every fork and signal on it through the broker.
fn matching(condition: &Processes, owner: u32, circle: &[Member]) -> Vec<u32> {
    let meets = |pid| Member::find(pid).is_some_and(|member| member.meets(condition));
    if owner == 0 && meets(1) {
        return Vec::new();
    }
    let is_owners = |pid| Status::of(pid).is_some_and(|status| status.may_be_held_by(owner));
    let is_outside = |pid| circle.iter().all(|member| member.status.pid != pid);
    process::all().into_iter().filter(|&pid| is_owners(pid) && is_outside(pid) && meets(pid)).collect()
}

/// The processes that the condition asks for by pid, and those whose descendants it asks for, with these.
fn named(condition: &Processes) -> Vec<u32> {
    let (mut alone, mut trees, mut pending) = (Vec::new(), Vec::new(), vec![(condition, true)]);
    while let Some((term, is_wanted)) = pending.pop() {
        match term {
            Processes::Pid(pid) if is_wanted => alone.push(*pid),
            Processes::DescendantsOf(pid) if is_wanted => trees.push(*pid),
            Processes::And(parts) | Processes::Or(parts) => {
                pending.extend(parts.iter().map(|part| (part, is_wanted)));
            }
            Processes::Not(part) => pending.push((part, !is_wanted)),
            _ => {}
        }
    }
    let mut children: HashMap<u32, Vec<u32>> = HashMap::new();
    if !trees.is_empty() {
        for status in process::all().into_iter().filter_map(Status::of) {
            children.entry(status.parent).or_default().push(status.pid);
        }
    }
    while let Some(pid) = trees.pop() {
        trees.extend(children.remove(&pid).unwrap_or_default());
        alone.push(pid);
    }
    alone
}
