//! Finds the files behind a QEMU guest's RAM.
//!
//! QEMU's monitor says where each backend lies in the guest and in QEMU itself, and `/proc` which file is
//! mapped there. So nothing here depends on the type of machine, or on the file having a name.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use foldhash::HashMap;

use super::ram::{Backing, Region};
use super::{Error, Ram, Result};

/// Runs a command of QEMU's human monitor, and returns what it prints.
type Monitor<'a> = &'a mut dyn FnMut(&str) -> io::Result<String>;

impl Ram {
    pub fn of_qemu(pid: u32, monitor: Monitor<'_>) -> Result<Self> {
        let mut ask = |command: &str| {
            monitor(command).map_err(|error| {
                Error::Setup(format!("QEMU did not answer `{command}` ({error}): check that it still runs."))
            })
        };
        let (backends, tree) = (ask("info memdev")?, ask("info mtree -f")?);
        let backends: Vec<_> =
            backends.lines().filter_map(|line| line.trim().strip_prefix("memory backend: ")).collect();
        let maps = fs::read(format!("/proc/{pid}/maps")).map_err(|error| denied(pid, &error))?;
        let maps = String::from_utf8_lossy(&maps);

        let (mut regions, mut files) = (Vec::new(), HashMap::<&str, Arc<File>>::default());
        for span in system_spans(&tree).filter(|span| backends.contains(&span.name)) {
            let answer = ask(&format!("gpa2hva {:#x}", span.start))?;
            let address = answer.split_whitespace().last().and_then(|word| hex(word.strip_prefix("0x")?));
            let mapping = address.and_then(|address| maps.lines().find_map(|line| mapping_at(line, address)));
            let mapping = mapping.ok_or_else(|| {
                Error::Setup(format!(
                    "Process {pid} does not hold the memory that the monitor describes: give the pid and \
                     the QMP socket of one and the same QEMU."
                ))
            })?;
            if !files.contains_key(span.name) {
                files.insert(span.name, Arc::new(open(pid, &mapping)?.ok_or_else(|| unshared(span.name))?));
            }
            let backing = Backing::File { file: files[span.name].clone(), offset: mapping.offset };
            regions.push(Region { start: span.start, length: span.length, backing });
        }
        if regions.is_empty() { Err(unshared("RAM")) } else { Ok(Self::new(regions)) }
    }
}

fn unshared(name: &str) -> Error {
    Error::Setup(format!(
        "The guest's memory ({name}) is not shared: start QEMU with `-object \
         memory-backend-memfd,id=ram,size=SIZE,share=on -machine memory-backend=ram`, or give libvirt \
         `<memoryBacking><source type='memfd'/><access mode='shared'/></memoryBacking>`."
    ))
}

fn denied(pid: u32, error: &io::Error) -> Error {
    Error::Setup(format!(
        "The memory of QEMU (process {pid}) cannot be opened ({error}): run as root, or as the user who \
         started it."
    ))
}

fn hex(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok()
}

struct Span<'a> {
    start: u64,
    length: u64,
    name: &'a str,
}

/// From lines such as `0000000100000000-000000017fffffff (prio 0, ram): pc.ram @0000000080000000 KVM`.
fn system_spans(tree: &str) -> impl Iterator<Item = Span<'_>> {
    let view = tree.split("FlatView #").find(|view| view.contains("AS \"memory\","));
    view.unwrap_or_default().lines().filter_map(|line| {
        let (place, name) = line.split_once(", ram): ").or_else(|| line.split_once(", rom): "))?;
        let (first, last) = place.split_whitespace().next()?.split_once('-')?;
        let (start, name) = (hex(first)?, name.split_whitespace().next()?);
        Some(Span { start, length: hex(last)?.checked_sub(start)?.checked_add(1)?, name })
    })
}

struct Mapping<'a> {
    is_shared: bool,
    /// That of the address asked for, in the file.
    offset: u64,
    inode: u64,
    path: &'a str,
}

fn mapping_at(line: &str, address: u64) -> Option<Mapping<'_>> {
    let mut fields = line.splitn(6, ' ');
    let (start, end) = fields.next()?.split_once('-')?;
    let within = address.checked_sub(hex(start)?).filter(|_| Some(address) < hex(end))?;
    let (access, offset, _device) = (fields.next()?, hex(fields.next()?)?, fields.next()?);
    let (inode, path) = (fields.next()?.parse().ok()?, fields.next().unwrap_or_default().trim_start());
    Some(Mapping { is_shared: access.ends_with('s'), offset: offset.checked_add(within)?, inode, path })
}

/// Through QEMU's own descriptor, and only for reading.
fn open(pid: u32, mapping: &Mapping<'_>) -> Result<Option<File>> {
    if !mapping.is_shared {
        return Ok(None);
    }
    for entry in fs::read_dir(format!("/proc/{pid}/fd")).map_err(|error| denied(pid, &error))?.flatten() {
        let link = entry.path();
        if fs::read_link(&link).is_ok_and(|target| target.to_string_lossy() == mapping.path)
            && fs::metadata(&link).is_ok_and(|file| file.is_file() && file.ino() == mapping.inode)
        {
            return File::open(link).map(Some).map_err(|error| denied(pid, &error));
        }
    }
    Ok(None)
}
