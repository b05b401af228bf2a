//! Compiles the eBPF programs. Without clang the crate still builds, and the broker refuses to start.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const PROBE_HEADERS: &str = "../../kernel-reducer/probe/bpf";

fn main() {
    println!("cargo::rerun-if-changed=bpf");
    println!("cargo::rerun-if-changed={PROBE_HEADERS}");
    println!("cargo::rerun-if-env-changed=CLANG");
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let object = folder.join("monitor.o");
    let architecture = env::var("CARGO_CFG_TARGET_ARCH").expect("cargo sets it");
    let compiled = Command::new(env::var_os("CLANG").unwrap_or("clang".into()))
        .args(["-target", "bpfel", "-mcpu=v3", "-O2", "-g", "-Wall", "-Werror", "-fdebug-compilation-dir=."])
        .arg(format!("-DTARGET_{architecture}"))
        .args(["-I", PROBE_HEADERS, "-c", "bpf/monitor.c", "-o"])
        .arg(&object)
        .status();
    match compiled {
        Ok(status) => assert!(status.success(), "clang could not compile the monitors' programs"),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            println!("cargo::warning=clang is missing, so this agent will have no monitors");
            // Cargo takes a missing file for a changed one, and so looks for clang at each build.
            println!("cargo::rerun-if-changed={}", folder.join("clang-is-missing").display());
            fs::write(object, []).expect("cargo's folder is writable");
        }
        Err(error) => panic!("clang could not be run: {error}"),
    }
}
