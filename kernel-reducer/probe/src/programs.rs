//! Loads the eBPF object and attaches its programs.

use std::hash::{BuildHasher, RandomState};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use aya::maps::{Map, MapError};
use aya::programs::{BtfTracePoint, FEntry, FExit, Iter, Program, ProgramError};
use aya::{Btf, Ebpf, EbpfLoader, VerifierLogLevel};

use crate::calls::{self, PLANS};
use crate::error::{Error, Result};
use crate::options::{Options, Scope};
use crate::requirements;

static OBJECT: &[u8] = aya::include_bytes_aligned!(concat!(env!("OUT_DIR"), "/probe.o"));

const SMALLEST_RING: u32 = 1 << 16;
const LARGEST_RING: u32 = 1 << 30;

/// In the order of attachment: the probe must not see a call begin and then miss its end.
const TRACEPOINTS: [&str; 6] =
    ["task_newtask", "sched_process_exec", "sched_process_exit", "signal_generate", "sys_exit", "sys_enter"];

const DESCRIPTOR_HOOKS: [&str; 7] = [
    "security_file_permission",
    "security_mmap_file",
    "fd_install",
    "security_socket_recvmsg",
    "security_socket_sendmsg",
    "security_socket_connect",
    "security_socket_bind",
];

pub const NAME_HOOKS: [&str; 9] = [
    "security_path_unlink",
    "security_path_rmdir",
    "security_path_mkdir",
    "security_path_mknod",
    "security_path_symlink",
    "security_path_link",
    "security_path_rename",
    "security_bprm_check",
    "filename_lookup",
];

pub struct Programs {
    pub ebpf: Ebpf,
    pub btf: Btf,
}

impl Programs {
    /// Loads the tracepoints' programs too, so that attaching them takes no time.
    pub fn load(options: &Options) -> Result<Self> {
        let btf = requirements::check(OBJECT)?;
        let [scope, root] = scope_settings(&options.scope)?;
        let settings = [scope, root, RandomState::new().hash_one(())];
        let plans: Vec<_> = PLANS.iter().map(|plan| plan.to_bytes()).collect();
        let exit_call = calls::indexes("exit_group").next().expect("each architecture has it");
        let ebpf = EbpfLoader::new()
            .btf(Some(&btf))
            .verifier_log_level(VerifierLogLevel::DEBUG)
            // It has no type for task storage.
            .allow_unsupported_maps()
            .override_global("settings", &settings, true)
            .override_global("plans", &plans[..], true)
            .override_global("exit_call", &exit_call, true)
            .map_max_entries(
                "ring",
                options.ring_bytes.clamp(SMALLEST_RING, LARGEST_RING).next_power_of_two(),
            )
            .load(OBJECT)
            .map_err(Error::refused("maps"))?;
        let mut programs = Self { ebpf, btf };
        for name in TRACEPOINTS {
            tracepoint(&mut programs.ebpf, name).load(name, &programs.btf).map_err(Error::refused(name))?;
        }
        Ok(programs)
    }

    pub fn take_map<T: TryFrom<Map, Error = MapError>>(&mut self, name: &str) -> Result<T> {
        take_map(&mut self.ebpf, name)
    }

    /// Returns those that the kernel lacks or refuses.
    pub fn attach_hooks(&mut self) -> Vec<&'static str> {
        let mut attach = |function| match program(&mut self.ebpf, &format!("on_{function}")) {
            Program::FExit(hook) => {
                FExit::load(hook, function, &self.btf).and_then(|()| hook.attach().map(drop))
            }
            Program::FEntry(hook) => {
                FEntry::load(hook, function, &self.btf).and_then(|()| hook.attach().map(drop))
            }
            _ => Err(ProgramError::UnexpectedProgramType),
        };
        DESCRIPTOR_HOOKS.into_iter().chain(NAME_HOOKS).filter(|function| attach(function).is_err()).collect()
    }

    /// Marks the scope's threads, and starts to log them.
    pub fn attach(&mut self) -> Result<()> {
        let [forks, others @ ..] = TRACEPOINTS;
        self.attach_tracepoint(forks)?;
        // The second pass finds a child that was forked behind the first by a parent ahead of it.
        self.iterate("mark_threads", "task", &mut Vec::new())?;
        self.iterate("mark_threads", "task", &mut Vec::new())?;
        others.into_iter().try_for_each(|name| self.attach_tracepoint(name))
    }

    fn attach_tracepoint(&mut self, name: &str) -> Result<()> {
        tracepoint(&mut self.ebpf, name).attach().map(drop).map_err(Error::refused(name))
    }

    pub fn list_processes(&mut self) -> Result<Vec<u8>> {
        let mut listing = Vec::new();
        self.iterate("list_processes", "task", &mut listing)?;
        self.iterate("list_descriptors", "task_file", &mut listing)?;
        self.iterate("list_mappings", "task_vma", &mut listing)?;
        Ok(listing)
    }

    fn iterate(&mut self, name: &str, over: &str, output: &mut Vec<u8>) -> Result<()> {
        let iterator: &mut Iter = program(&mut self.ebpf, name).try_into().expect("it is an iterator");
        if iterator.fd().is_err() {
            iterator.load(over, &self.btf).map_err(Error::refused(name))?;
        }
        let link = iterator.attach().and_then(|id| iterator.take_link(id)).map_err(Error::refused(name))?;
        let mut file = link.into_file().map_err(Error::refused(name))?;
        loop {
            match file.read_to_end(output) {
                // The kernel pauses after a million items without output.
                Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => {}
                outcome => return outcome.map(drop).map_err(Error::refused(name)),
            }
        }
    }

    /// Needs no privileges, as it only closes descriptors.
    pub fn detach(&mut self) {
        // Entries go first: a thread that enters a call without having left the last counts one as lost.
        for name in TRACEPOINTS.into_iter().rev() {
            let _already_detached = tracepoint(&mut self.ebpf, name).unload();
        }
    }
}

pub fn take_map<T: TryFrom<Map, Error = MapError>>(ebpf: &mut Ebpf, name: &str) -> Result<T> {
    ebpf.take_map(name).expect("the object has this map").try_into().map_err(Error::refused(name))
}

fn program<'a>(ebpf: &'a mut Ebpf, name: &str) -> &'a mut Program {
    ebpf.program_mut(name).expect("the object has this program")
}

fn tracepoint<'a>(ebpf: &'a mut Ebpf, name: &str) -> &'a mut BtfTracePoint {
    program(ebpf, &format!("on_{name}")).try_into().expect("it is a tracepoint's")
}

/// The first two fields of `struct settings`.
fn scope_settings(scope: &Scope) -> Result<[u64; 2]> {
    match scope {
        Scope::Host => Ok([0, 0]),
        Scope::Cgroup(folder) => Ok([1, cgroup_id(folder).ok_or_else(|| Error::NoCgroup(folder.clone()))?]),
        Scope::Tree(0) => Err(Error::NoProcess(0)),
        Scope::Tree(pid) => Ok([2, (*pid).into()]),
    }
}

fn cgroup_id(folder: &Path) -> Option<u64> {
    const CGROUP2_SUPER_MAGIC: rustix::fs::FsWord = 0x6367_7270;
    let is_unified = rustix::fs::statfs(folder).ok()?.f_type == CGROUP2_SUPER_MAGIC;
    folder.metadata().ok().filter(|found| is_unified && found.is_dir()).map(|found| found.ino())
}
