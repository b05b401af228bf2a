//! Signals, and the word that systemd waits for.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::error::{Error, Result};

/// A flag that the signals in `stopping` raise. Those in `ignored` no longer end the process.
pub fn on_signals(stopping: &[i32], ignored: &[i32]) -> Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    for (signals, flag) in [(stopping, &stop), (ignored, &Arc::default())] {
        for &signal in signals {
            signal_hook::flag::register(signal, flag.clone()).map_err(|error| {
                Error::new(format!("Cannot handle signals ({error}); check the service's sandbox."))
            })?;
        }
    }
    Ok(stop)
}

/// Does nothing outside a unit of `Type=notify`. Inside one, systemd itself reports a failure.
pub fn announce_ready() {
    let Some(name) = std::env::var_os("NOTIFY_SOCKET") else { return };
    let address = match name.as_bytes().strip_prefix(b"@") {
        Some(name) => SocketAddr::from_abstract_name(name),
        None => SocketAddr::from_pathname(&name),
    };
    let _ = address.and_then(|address| UnixDatagram::unbound()?.send_to_addr(b"READY=1", &address));
}
