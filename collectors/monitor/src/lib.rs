//! The broker of user-level monitors. This crate is private: monitors use `sealtrace-monitor-client`.
//!
//! ```text
//! monitor <-socket-> broker (policy, cascades, delivery) <-> kernel (eBPF)
//!                      |-> holding (ptrace, the guardian)
//!                      `-> sealing -> the agent's log
//! ```

mod broker;
mod cascade;
mod door;
mod ebpf;
mod holding;
pub mod kernel;
mod policy;
mod probe;
mod process;
pub mod sealing;
mod service;
mod status;
#[cfg(test)]
mod testing;

pub use service::{Service, guard};
pub use status::BrokerStatus;
