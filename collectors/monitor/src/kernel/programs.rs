//! Loads the eBPF object, and attaches and runs its programs.

use std::io::{ErrorKind, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use aya::maps::{Array, Map, MapData, MapError};
use aya::programs::links::FdLink;
use aya::programs::{Iter, Program, ProgramError, RawTracePoint};
use aya::{Btf, Ebpf, EbpfLoader, RawTracePointRunOptions, TestRun, VerifierLogLevel};
use foldhash::HashMap;
use rustix::thread::{CapabilitySet, capabilities};

use super::Inode;
use super::error::{Error, Result};
use super::hooks::{self, END_OF_CALL, Needs};
use super::layout::Identified;

static OBJECT: &[u8] = aya::include_bytes_aligned!(concat!(env!("OUT_DIR"), "/monitor.o"));

/// Attaching is slow, so a hook waits this long for another monitor.
const LINGER: Duration = Duration::from_secs(60);

struct Attached {
    /// None if this kernel lacks the function, and can do without. Dropping it detaches the program.
    link: Option<FdLink>,
    last_needed: Instant,
}

pub struct Programs {
    ebpf: Ebpf,
    btf: Btf,
    attached: HashMap<&'static str, Attached>,
}

impl Programs {
    pub fn load() -> Result<Self> {
        if OBJECT.is_empty() {
            return Err(Error::NotBuilt);
        }
        let held = capabilities(None).map_err(|_| Error::Privileges)?.effective;
        if !held.contains(CapabilitySet::SYS_ADMIN)
            && !held.contains(CapabilitySet::BPF | CapabilitySet::PERFMON)
        {
            return Err(Error::Privileges);
        }
        let btf = Btf::from_sys_fs().map_err(|error| Error::NoBtf(error.to_string()))?;
        let ebpf = EbpfLoader::new()
            .btf(Some(&btf))
            .verifier_log_level(VerifierLogLevel::DEBUG)
            // It has no type for task storage.
            .allow_unsupported_maps()
            .load(OBJECT)
            .map_err(Error::refused("maps"))?;
        Ok(Self { ebpf, btf, attached: HashMap::default() })
    }

    pub fn take_map<T: TryFrom<Map, Error = MapError>>(&mut self, name: &str) -> Result<T> {
        self.ebpf.take_map(name).expect("the object has this map").try_into().map_err(Error::refused(name))
    }

    /// Attaches what is needed, and detaches what has not been for a while.
    pub fn provide(&mut self, needs: Needs) -> Result<()> {
        let now = Instant::now();
        for name in hooks::programs_for(needs) {
            if let Some(attached) = self.attached.get_mut(name) {
                attached.last_needed = now;
                continue;
            }
            let link = match self.attach(name) {
                Err(ProgramError::Btf(_)) if hooks::is_optional(name) => None,
                outcome => Some(outcome.map_err(Error::refused(&format!("hook {name}")))?),
            };
            self.attached.insert(name, Attached { link, last_needed: now });
        }
        self.attached.retain(|&name, attached| {
            now - attached.last_needed <= if name == END_OF_CALL { Duration::ZERO } else { LINGER }
        });
        Ok(())
    }

    fn attach(&mut self, name: &str) -> std::result::Result<FdLink, ProgramError> {
        let (_, target) = name.split_once('_').expect("a program is named for its target");
        macro_rules! attach {
            ($program:ident) => {{
                if $program.fd().is_err() {
                    $program.load(target, &self.btf)?;
                }
                let id = $program.attach()?;
                Ok($program.take_link(id)?.into())
            }};
        }
        match program(&mut self.ebpf, name) {
            Program::FEntry(program) => attach!(program),
            Program::FExit(program) => attach!(program),
            Program::BtfTracePoint(program) => attach!(program),
            _ => Err(ProgramError::UnexpectedProgramType),
        }
    }

    fn loaded_request(&mut self, name: &str) -> Result<&mut RawTracePoint> {
        let request: &mut RawTracePoint = program(&mut self.ebpf, name).try_into().expect("it is a request");
        if request.fd().is_err() {
            request.load().map_err(Error::refused(name))?;
        }
        Ok(request)
    }

    /// Runs one of the programs of `requests.h`.
    pub fn request(&mut self, name: &str, arguments: &[u64]) -> Result<u32> {
        let request = self.loaded_request(name)?;
        let mut options = RawTracePointRunOptions::new();
        options.args[..arguments.len()].copy_from_slice(arguments);
        Ok(request.test_run(options).map_err(Error::refused(name))?.return_value)
    }

    pub fn place_threads(&mut self) -> Result<()> {
        const NAME: &str = "place_threads";
        let iterator: &mut Iter = program(&mut self.ebpf, NAME).try_into().expect("it is an iterator");
        if iterator.fd().is_err() {
            iterator.load("task", &self.btf).map_err(Error::refused(NAME))?;
        }
        let link = iterator.attach().and_then(|id| iterator.take_link(id)).map_err(Error::refused(NAME))?;
        let mut file = link.into_file().map_err(Error::refused(NAME))?;
        loop {
            match file.read_to_end(&mut Vec::new()) {
                // The kernel pauses after a million items without output.
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                outcome => return outcome.map(drop).map_err(Error::refused(NAME)),
            }
        }
    }

    /// How often the kernel has skipped a hook, because it had preempted the same one on that CPU.
    pub fn skips(&self) -> u64 {
        let of_program = |program: &Program| {
            let number = program.fd().ok()?.as_fd().as_raw_fd();
            let facts = std::fs::read_to_string(format!("/proc/self/fdinfo/{number}")).ok()?;
            facts.lines().find_map(|line| line.strip_prefix("recursion_misses:")?.trim().parse::<u64>().ok())
        };
        let names = self.attached.iter().filter(|(_, attached)| attached.link.is_some());
        names.filter_map(|(name, _)| of_program(self.ebpf.program(name)?)).sum()
    }
}

fn program<'a>(ebpf: &'a mut Ebpf, name: &str) -> &'a mut Program {
    ebpf.program_mut(name).expect("the object has this program")
}

/// Tells which inode a descriptor stands for, on any thread, and without asking its filesystem.
#[derive(Clone)]
pub struct Identifier {
    programs: Arc<Mutex<Programs>>,
    /// All that `identify` uses.
    pub descriptors: [RawFd; 2],
}

impl Identifier {
    pub(super) fn new(mut programs: Programs) -> Result<Self> {
        let program = programs.loaded_request("identify")?.fd().map_err(Error::refused("identify"))?;
        let program = program.as_fd().as_raw_fd();
        let Some(Map::Array(answers)) = programs.ebpf.map("answers") else {
            unreachable!("the object has this array")
        };
        let descriptors = [program, answers.fd().as_fd().as_raw_fd()];
        Ok(Self { programs: Arc::new(Mutex::new(programs)), descriptors })
    }

    pub(super) fn programs(&self) -> MutexGuard<'_, Programs> {
        self.programs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The descriptor must stay open until the inode has been added.
    pub fn identify(&self, descriptor: BorrowedFd) -> Result<Inode> {
        let mut programs = self.programs();
        if programs.request("identify", &[descriptor.as_raw_fd() as u64])? == 0 {
            return Err(Error::NoFile);
        }
        let answers = programs.ebpf.map("answers").expect("the object has this map");
        let answer = Array::<&MapData, Identified>::try_from(answers).and_then(|answers| answers.get(&0, 0));
        let Identified { inode, dentry, is_folder } = answer.map_err(Error::refused("answers"))?;
        Ok(Inode { id: inode, dentry, is_folder: is_folder != 0 })
    }
}
