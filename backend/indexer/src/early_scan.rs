//! Scans an import while it is sealed, which spares its first round from reading every block twice.
//!
//! It finds exactly what that round's own scan would, and gives up wherever that is in doubt.

use sealtrace_events::forms::Unwrapped;
use sealtrace_evidence::{Kind, LogId};
use sealtrace_intake::{LogSealer, Manifest, Result, Sink};
use sealtrace_store::Head;

use crate::scan::{Scanner, Survey, UnparsedLine};

/// They wait in memory.
const MOST_UNPARSED: usize = 100_000;

#[derive(Default)]
pub struct EarlyScan {
    pub(crate) scanner: Scanner,
    pub(crate) unparsed: Vec<UnparsedLine>,
    survey: Survey,
    texts: u64,
}

impl EarlyScan {
    fn begin_block(&mut self, block: u64) {
        let ended = std::mem::replace(&mut self.survey, Survey::new(block, false, 0));
        self.scanner.read(0, &ended, &mut |line| self.unparsed.push(line));
    }
}

pub struct ScanningSealer {
    sealer: LogSealer,
    scan: Option<EarlyScan>,
}

impl ScanningSealer {
    pub fn new(sealer: LogSealer) -> Self {
        Self { sealer, scan: Some(EarlyScan::default()) }
    }

    /// As [`LogSealer::finish`].
    pub fn finish(self, manifest: &Manifest) -> Result<(LogId, Head, Option<EarlyScan>)> {
        let (log, head) = self.sealer.finish()?;
        let listed: u64 =
            manifest.sources.iter().map(|source| source.records.end - source.records.start).sum();
        let mut scan = self.scan.filter(|scan| scan.texts == listed);
        if let Some(scan) = &mut scan {
            scan.begin_block(head.blocks);
            scan.scanner.skip_to(head.blocks);
            scan.scanner.settled = true;
        }
        Ok((log, head, scan))
    }
}

impl Sink for ScanningSealer {
    #[inline]
    fn push(&mut self, kind: Kind, bytes: &[u8]) -> Result<()> {
        self.sealer.push(kind, bytes)
    }

    #[inline]
    fn note_text(&mut self, source: usize, content: Option<&Unwrapped<'_>>) {
        match (&mut self.scan, content) {
            (Some(scan), Some(content)) if scan.unparsed.len() < MOST_UNPARSED => {
                if scan.survey.block != self.sealer.latest_block() {
                    scan.begin_block(self.sealer.latest_block());
                }
                scan.survey.see_text(self.sealer.position() - 1, source as u32, content);
                scan.texts += 1;
            }
            _ => self.scan = None,
        }
    }

    fn position(&self) -> u64 {
        self.sealer.position()
    }
}

#[cfg(test)]
mod tests {
    use sealtrace_intake::{Intake, Options};

    use super::*;
    use crate::catalog::{Catalog, Log, LogInfo};

    const NUMBER: u32 = 7;

    /// Several blocks of two hosts that reboot, with other lines between.
    fn text(seed: u64) -> String {
        let (mut random, mut serial) = (fastrand::Rng::with_seed(seed), 0);
        let line = |millis: u64| {
            serial = if random.u32(..3000) == 0 { 1 } else { serial + random.u32(..2) };
            let (node, kind) = (random.u8(..2), random.choice(["SYSCALL", "PROCTITLE", "1307"]).unwrap());
            let stamp = format!("{}.000:{serial}", 1_750_000_000 + millis / 1000 * u64::from(serial % 2));
            match random.u8(..100) {
                0 => "----\n".into(),
                1 => "no record\n".into(),
                _ => format!("node=host{node} type={kind} msg=audit({stamp}): pid={:0200}\n", 1),
            }
        };
        (0..9000).map(line).collect()
    }

    fn sealed<T>(files: &[String], look: impl FnOnce(&Log, Option<EarlyScan>) -> T) -> T {
        let folder = tempfile::tempdir().unwrap();
        let sealer = ScanningSealer::new(LogSealer::create(folder.path(), Box::new(|| Ok(()))).unwrap());
        let mut intake = Intake::new(sealer, Options::default(), folder.path()).unwrap();
        files.iter().for_each(|file| intake.add("audit.log", &mut file.as_bytes()).unwrap());
        let (manifest, sealer) = intake.finish().unwrap();
        let (id, head, scan) = sealer.finish(&manifest).unwrap();
        let (mut catalog, (host, feed_day, assurance, runs)) = (Catalog::default(), Default::default());
        let info = LogInfo { number: NUMBER, id, head, host, feed_day, assurance, runs };
        catalog.update(folder.path(), [info]).unwrap();
        look(catalog.log(NUMBER).unwrap(), scan)
    }

    fn findings(log: &Log, mut scanner: Scanner, unparsed: &[UnparsedLine]) -> Vec<String> {
        let runs = scanner.take_runs(log).unwrap().into_iter();
        let runs = runs.map(|(key, found)| format!("{:?}", (key, found.run, found.spans)));
        let lines = unparsed.iter().map(|it| format!("{:?}", (it.source, it.line, it.record)));
        runs.chain(lines).chain([hex::encode(postcard::to_stdvec(&scanner).unwrap())]).collect()
    }

    #[test]
    fn it_finds_what_a_round_would() {
        sealed(&[text(1), "skipped\n".into(), text(2)], |log, early| {
            let (mut scanner, mut unparsed) = (Scanner::default(), Vec::new());
            for block in log.stored_from(0).unwrap() {
                let survey = Survey::of(log, block).unwrap().unwrap();
                scanner.read(NUMBER, &survey, &mut |line| unparsed.push(line));
            }
            assert!(scanner.blocks > 3 && unparsed.len() > 100);
            let mut early = early.unwrap();
            early.scanner.name_log(NUMBER);
            assert_eq!(findings(log, early.scanner, &early.unparsed), findings(log, scanner, &unparsed));
        });
    }

    #[test]
    fn it_gives_up_on_a_date_of_unsettled_order_and_on_an_oversized_line() {
        let plain = "type=CWD msg=audit(1750000000.000:1): cwd=\"/\"\n";
        let printed = "type=CWD msg=audit(02/03/2025 21:25:11.250:311) : cwd=/ \n";
        for (more, is_scanned) in [("", true), (printed, false), (&"x".repeat(3 << 20), false)] {
            assert_eq!(sealed(&[format!("{plain}{more}")], |_, early| early.is_some()), is_scanned);
        }
    }
}
