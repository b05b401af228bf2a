//! The connections to one QEMU, under guard, and who is keeping the guest from running.

use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use crate::error::Result;
use crate::guardian::{Guardian, Orders, release};
use crate::qemu::{Cpu, Monitor, Qemu, Status, Stop, Stub};

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Run {
    Running,
    /// By this tracer, since then.
    Held(Instant),
    /// By someone else, so it is not for the tracer to resume it.
    Left(Status),
}

pub struct Link {
    pub monitor: Monitor,
    pub stub: Stub,
    pub guardian: Guardian,
    pub orders: Orders,
    pub run: Run,
    /// QEMU calls the guest paused, though the tracer has stopped it.
    pub is_pausing: bool,
    pub held: Duration,
    pub has_new_guardian: bool,
}

impl Link {
    /// The guardian is there before the guest is first stopped.
    pub fn open(qemu: Qemu, orders: Orders) -> Result<Self> {
        let (monitor, stub) = (qemu.monitor, Stub::new()?);
        let guardian = Guardian::start(&orders, [monitor.as_fd(), stub.as_fd()])?;
        let (run, held) = (Run::Running, Duration::ZERO);
        let mut link =
            Self { monitor, stub, guardian, orders, run, is_pausing: false, held, has_new_guardian: false };
        let connected = (|| {
            link.run = match link.monitor.status()? {
                Status::Running | Status::Trapped => link.claim()?,
                status => Run::Left(status),
            };
            link.stub.connect(&qemu.stub_path)?;
            // A tracer that was killed together with its guardian has left its own.
            link.reach_kernel()?;
            link.stub.clear_breakpoints()
        })();
        match connected {
            Ok(()) => Ok(link),
            Err(error) => link.close().and(Err(error)),
        }
    }

    /// Removes the breakpoints, and resumes the guest unless someone else has stopped it.
    pub fn close(self) -> Result<()> {
        let Self { monitor, stub, mut guardian, orders, is_pausing, .. } = self;
        drop((monitor, stub));
        guardian.beat(is_pausing);
        if guardian.dismiss() {
            return Ok(());
        }
        release(orders.qemu_pid, &orders.monitor_path, is_pausing)
    }

    pub fn find_again(orders: &Orders) -> Result<Option<Self>> {
        let qemu = Qemu::find_again(orders.qemu_pid, &orders.monitor_path, PATIENCE)?;
        qemu.map(|qemu| Self::open(qemu, orders.clone())).transpose()
    }

    /// Shows the guardian that the tracer is alive, and replaces one that is not.
    pub fn beat(&mut self) -> Result<()> {
        if !self.guardian.beat(self.is_pausing) {
            // This fails if the guardian has ended because it freed the guest.
            self.monitor.status()?;
            self.monitor.has_moved = true;
            self.guardian.kill();
            self.guardian = Guardian::start(&self.orders, [self.monitor.as_fd(), self.stub.as_fd()])?;
            self.guardian.beat(self.is_pausing);
            self.has_new_guardian = true;
        }
        Ok(())
    }

    /// Until the tracer resumes the guest, the guardian takes its next stop for the tracer's doing.
    pub fn announce_pause(&mut self) -> Result<()> {
        self.is_pausing = true;
        self.beat()
    }

    fn claim(&mut self) -> Result<Run> {
        self.announce_pause().map(|()| Run::Held(Instant::now()))
    }

    /// Makes sure that the guest is not running.
    pub fn hold(&mut self) -> Result<()> {
        if !self.is_held() {
            self.settle()?;
        }
        if self.run == Run::Running {
            self.run = self.claim()?;
            self.stub.interrupt()?;
        }
        Ok(())
    }

    pub fn is_held(&self) -> bool {
        matches!(self.run, Run::Held(_))
    }

    /// Lets a guest that is held run on, if need be, until breakpoints can be set and removed.
    pub fn reach_kernel(&mut self) -> Result<()> {
        if self.is_held() {
            self.announce_pause()?;
        }
        if !self.stub.choose_cpu_in_kernel(self.is_held())? {
            self.leave()?;
        }
        Ok(())
    }

    /// Someone else has stopped the guest.
    pub fn leave(&mut self) -> Result<()> {
        self.is_pausing = false;
        self.beat()?;
        self.settle()
    }

    pub fn resume(&mut self) -> Result<()> {
        if let Run::Held(since) = self.run {
            self.stub.resume()?;
            (self.run, self.is_pausing) = (Run::Running, false);
            self.held += since.elapsed();
        }
        self.beat()
    }

    /// For a vCPU to meet a breakpoint.
    pub fn wait(&mut self, patience: Duration) -> Result<Option<Cpu>> {
        match self.stub.wait(patience)? {
            Some(Stop::Trapped(cpu)) => {
                self.run = Run::Held(Instant::now());
                return Ok(Some(cpu));
            }
            Some(Stop::Other) => self.settle()?,
            // The gdbstub does not report a resumption, and newer ones not every stop.
            None if self.monitor.has_moved => self.settle()?,
            None => {}
        }
        Ok(None)
    }

    /// A breakpoint that is passed over here is met again on resuming.
    pub fn settle(&mut self) -> Result<()> {
        let mut status = self.monitor.status()?;
        while self.stub.wait(Duration::ZERO)?.is_some() {
            status = self.monitor.status()?;
        }
        self.run = match status {
            Status::Running => Run::Running,
            Status::Trapped => Run::Held(Instant::now()),
            status => Run::Left(status),
        };
        Ok(())
    }
}
