//! The client of QEMU's gdbstub. A packet is `$TEXT#CHECKSUM`, and QEMU takes one with a `+`.
//!
//! Connecting stops the guest, and so does any byte sent while it runs.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;
use std::time::{Duration, Instant};

use super::line::{ANSWER_PATIENCE, Line, no_answer, nonsense};
use super::registers::{IP, Registers};
use crate::error::{Result, TraceError};

const MOST_CPUS: usize = 4096;
const KERNEL_MODE_TRIES: usize = 200;

/// An index into the list of vCPUs.
pub type Cpu = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// A breakpoint or a step. If several vCPUs met one, the others meet theirs again on resuming.
    Trapped(Cpu),
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trap {
    /// Under KVM, an `int3` over the instruction's first byte.
    Software = 0,
    /// Under KVM, a debug register.
    Hardware = 1,
}

enum Received {
    Taken,
    Packet(String),
}

pub struct Stub {
    line: Line,
    /// The protocol's names for the vCPUs.
    threads: Vec<String>,
    /// The one whose registers are read, and through whose page tables breakpoints are set.
    chosen: Option<Cpu>,
    /// Until QEMU gets a `+` or a packet, it ignores a request to stop.
    owes_receipt: bool,
}

impl Stub {
    pub fn new() -> io::Result<Self> {
        Line::new().map(Self::on)
    }

    pub(super) fn on(line: Line) -> Self {
        Self { line, threads: Vec::new(), chosen: None, owes_receipt: false }
    }

    pub fn connect(&mut self, path: &Path) -> Result<()> {
        self.line.connect(path)?;
        self.introduce()
    }

    pub(super) fn introduce(&mut self) -> Result<()> {
        // QEMU lets only a client that has asked for this write a register.
        self.send("qXfer:features:read:target.xml:0,400")?;
        // Some versions first report the stop that connecting caused.
        while !matches!(self.expect()?, Received::Taken) {}
        self.answer()?;
        self.threads = self.list_threads()?;
        Ok(())
    }

    fn list_threads(&mut self) -> Result<Vec<String>> {
        let (mut threads, mut answer) = (Vec::new(), self.ask("qfThreadInfo")?);
        while let Some(more) = answer.strip_prefix('m').filter(|_| threads.len() < MOST_CPUS) {
            threads.extend(more.split(',').map(String::from));
            answer = self.ask("qsThreadInfo")?;
        }
        if threads.is_empty() { Err(nonsense("no vCPU").into()) } else { Ok(threads) }
    }

    pub fn cpus(&self) -> usize {
        self.threads.len()
    }

    /// One that is plugged in later may lack the breakpoints.
    pub fn has_same_cpus(&mut self) -> Result<bool> {
        Ok(self.list_threads()? == self.threads)
    }

    fn choose(&mut self, cpu: Cpu) -> Result<()> {
        if self.chosen != Some(cpu) {
            self.order(&format!("Hg{}", self.threads[cpu]))?;
            self.order(&format!("Hc{}", self.threads[cpu]))?;
            self.chosen = Some(cpu);
        }
        Ok(())
    }

    pub fn registers(&mut self, cpu: Cpu) -> Result<Registers> {
        self.choose(cpu)?;
        Ok(Registers::parse(&self.ask("g")?).ok_or_else(|| nonsense("too few registers"))?)
    }

    /// As the vCPU sees them, in hexadecimal. An error's code if it cannot.
    pub fn code(&mut self, cpu: Cpu, address: u64, length: u64) -> Result<String> {
        self.choose(cpu)?;
        self.ask(&format!("m{address:x},{length:x}"))
    }

    pub fn jump(&mut self, cpu: Cpu, address: u64) -> Result<()> {
        self.choose(cpu)?;
        self.order(&format!("P{IP:x}={:016x}", address.swap_bytes()))
    }

    /// On every vCPU.
    pub fn set_breakpoint(&mut self, trap: Trap, address: u64, is_set: bool) -> Result<()> {
        self.order(&format!("{}{},{address:x},1", if is_set { 'Z' } else { 'z' }, trap as u8))
    }

    /// Whoever set them. QEMU does this, for the chosen vCPU, when it is asked why the guest has stopped.
    pub fn clear_breakpoints(&mut self) -> Result<()> {
        (0..self.cpus()).try_for_each(|cpu| self.choose(cpu).and_then(|()| self.ask("?")).map(drop))
    }

    /// Chooses a vCPU through which KVM can reach the kernel's code. Returns false if the guest's admin
    /// paused it meanwhile.
    pub fn choose_cpu_in_kernel(&mut self, may_run: bool) -> Result<bool> {
        for _ in 0..KERNEL_MODE_TRIES {
            for cpu in 0..self.cpus() {
                if self.registers(cpu)?.sees_kernel() {
                    return Ok(true);
                }
            }
            if !may_run {
                break;
            }
            self.resume()?;
            match self.wait(Duration::from_millis(1))? {
                Some(Stop::Other) => return Ok(false),
                Some(Stop::Trapped(_)) => {}
                None => _ = self.interrupt()?,
            }
        }
        Ok(true)
    }

    pub fn resume(&mut self) -> Result<()> {
        self.submit("c")
    }

    /// The other vCPUs stay where they are.
    pub fn step(&mut self, cpu: Cpu) -> Result<Stop> {
        // Whatever ends the step, QEMU takes only the chosen vCPU out of single-stepping.
        self.choose(cpu)?;
        self.submit(&format!("vCont;s:{}", self.threads[cpu]))?;
        Ok(self.wait(ANSWER_PATIENCE)?.ok_or_else(no_answer)?)
    }

    /// The guest must be running. It may meet a breakpoint first.
    pub fn interrupt(&mut self) -> Result<Stop> {
        self.line.send(if std::mem::take(&mut self.owes_receipt) { b"+\x03" } else { b"\x03" })?;
        Ok(self.wait(ANSWER_PATIENCE)?.ok_or_else(no_answer)?)
    }

    pub fn wait(&mut self, patience: Duration) -> Result<Option<Stop>> {
        let report = match self.receive(Instant::now() + patience)? {
            None => return Ok(None),
            Some(Received::Packet(report)) if report.starts_with('T') => report,
            Some(_) => return Err(nonsense("something other than a stop").into()),
        };
        let Some(thread) = report.strip_prefix("T05thread:").and_then(|rest| rest.split(';').next()) else {
            self.chosen = None;
            return Ok(Some(Stop::Other));
        };
        let cpu = self.threads.iter().position(|known| known == thread).ok_or(TraceError::Disturbed)?;
        self.chosen = Some(cpu);
        Ok(Some(Stop::Trapped(cpu)))
    }

    /// Removes every breakpoint, and resumes the guest.
    pub fn detach(mut self) -> Result<()> {
        self.order("D;1")
    }

    fn order(&mut self, text: &str) -> Result<()> {
        match self.ask(text)?.as_str() {
            "OK" => Ok(()),
            answer => Err(TraceError::setup(format!(
                "QEMU's gdbstub answers {text} with {answer:?}; check that its accelerator can debug guests."
            ))),
        }
    }

    fn ask(&mut self, text: &str) -> Result<String> {
        self.submit(text)?;
        self.answer()
    }

    fn submit(&mut self, text: &str) -> Result<()> {
        self.send(text)?;
        match self.expect()? {
            Received::Taken => Ok(()),
            // A stop, so the guest has run since the last one.
            Received::Packet(_) => Err(TraceError::Disturbed),
        }
    }

    fn answer(&mut self) -> Result<String> {
        match self.expect()? {
            Received::Packet(text) => Ok(text),
            Received::Taken => Err(nonsense("a receipt for nothing").into()),
        }
    }

    fn send(&mut self, text: &str) -> io::Result<()> {
        self.owes_receipt = false;
        self.line.send(packet(text).as_bytes())
    }

    fn expect(&mut self) -> io::Result<Received> {
        self.receive(Instant::now() + ANSWER_PATIENCE)?.ok_or_else(no_answer)
    }

    fn receive(&mut self, deadline: Instant) -> io::Result<Option<Received>> {
        loop {
            let unread = &mut self.line.unread;
            match (unread.first(), memchr::memchr(b'#', unread)) {
                (Some(b'+'), _) => {
                    unread.remove(0);
                    return Ok(Some(Received::Taken));
                }
                (Some(b'$'), Some(end)) if end + 3 <= unread.len() => {
                    let text = String::from_utf8_lossy(&unread[1..end]).into_owned();
                    if !unread.drain(..end + 3).eq(packet(&text).bytes()) {
                        return Err(nonsense("a damaged packet"));
                    }
                    self.owes_receipt = true;
                    return Ok(Some(Received::Packet(text)));
                }
                (Some(b'$') | None, _) => {}
                (Some(_), _) => return Err(nonsense("something other than gdb's protocol")),
            }
            if !self.line.receive(deadline)? {
                return Ok(None);
            }
        }
    }
}

impl AsFd for Stub {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.line.as_fd()
    }
}

pub(super) fn packet(text: &str) -> String {
    format!("${text}#{:02x}", text.bytes().fold(0, u8::wrapping_add))
}
