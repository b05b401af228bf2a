//! The library from outside. No test here needs the kernel's side: `e2e/monitor` has those.

mod json;
mod monitor;
mod random;
mod text;
mod wire;
