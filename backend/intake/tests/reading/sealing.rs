use std::io;
use std::path::Path;

use sealtrace_intake::{Checkpoint, Error, Export, Intake, LogSealer, Manifest, Options, Result};
use sealtrace_store::LogReader;

use crate::support::*;

fn start(evidence: &Path, checkpoint: Checkpoint) -> Intake<LogSealer> {
    Intake::new(LogSealer::create(evidence, checkpoint).unwrap(), Options::default(), evidence).unwrap()
}

fn export(mut export: Export) -> Result<Vec<u8>> {
    let pieces: Result<Vec<_>> = std::iter::from_fn(|| export.next_piece().transpose()).collect();
    Ok(pieces?.concat())
}

#[test]
fn a_sealed_log_gives_back_its_manifest_and_files() {
    let evidence = tempfile::tempdir().unwrap();
    let large = audit_log(0..200_000).into_bytes();
    let files = [gzip(&large[..3 << 20]), large, audit_line(1).into_bytes()];
    let mut intake = start(evidence.path(), Box::new(|| Ok(())));
    for file in &files {
        intake.add("file", &mut &file[..]).unwrap();
    }
    // Enough for a manifest of several blocks, with names that imitate its start.
    for number in 0..50_000 {
        intake.skip(&format!("{{\"version\":{number}"), "is a named pipe");
    }
    let (manifest, sealer) = intake.finish().unwrap();
    let (id, head) = sealer.finish().unwrap();
    let open = || LogReader::open(evidence.path(), id, &head).unwrap();

    assert!(Manifest::read(&open()).unwrap() == manifest);
    for (file, content) in manifest.files.iter().zip(&files) {
        assert!(export(Export::new(open(), file.clone())).unwrap() == *content);
    }
    let mut misdescribed = manifest.files[1].clone();
    misdescribed.records.start += 1;
    assert!(matches!(export(Export::new(open(), misdescribed)), Err(Error::Damaged(_))));
}

#[test]
fn an_interrupted_import_leaves_nothing() {
    let evidence = tempfile::tempdir().unwrap();
    let mut blocks = 0;
    let checkpoint = move || {
        blocks += 1;
        if blocks > 25 { Err(io::Error::other("interrupted")) } else { Ok(()) }
    };
    let mut intake = start(evidence.path(), Box::new(checkpoint));
    let error = intake.add("file", &mut audit_log(0..1000).repeat(500).as_bytes()).unwrap_err();
    assert_eq!(error.to_string(), "interrupted");
    drop(intake);
    assert_eq!(evidence.path().read_dir().unwrap().count(), 0);
}
