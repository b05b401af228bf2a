use fastrand::Rng;

use super::logs::{Log, calls_of, popped, reduce, templates};
use crate::Reducer;

fn any_host(random: &mut Rng, node: &'static str) -> Vec<String> {
    let mut log = Log { node, is_enriched: random.bool(), has_end_records: random.bool(), ..Log::default() };
    let mut depths = [0; 2];
    (7..9).for_each(|pid| log.start(pid));
    for _ in 0..100 {
        let task = random.usize(..2);
        let (pid, depth) = (7 + task as u32, &mut depths[task]);
        match random.u32(..120) {
            0 => log.call(pid, "dup2", [4, 3], 3, &[]),
            1 => log.call(pid, "write", [3, 0], -28, &[]),
            2 => log.call(pid, "write", [3, 0], 8, &[("AVC", "avc: denied")]),
            3 => log.call(pid, "nanosleep", [0, 0], -4, &[]),
            4 => log.serial += 1,
            5 => (log.serial, log.millis) = (0, log.millis + 30_000),
            6 => log.events.push(vec!["not a record\n".into()]),
            7..12 => log.start(pid),
            roll if *depth == 2 || *depth == 1 && roll < 30 => {
                log.sleep(pid);
                *depth = 0;
            }
            _ => {
                log.write(pid, 3 + *depth);
                *depth += 1;
            }
        }
    }
    let pairs = log.events.chunks(2).map(|pair| interleave(random, pair.to_vec()));
    pairs.flatten().collect()
}

fn interleave(random: &mut Rng, mut streams: Vec<Vec<String>>) -> Vec<String> {
    let mut lines = Vec::new();
    while !streams.is_empty() {
        let at = random.usize(..streams.len());
        lines.push(streams[at].remove(0));
        streams.retain(|stream| !stream.is_empty());
    }
    lines
}

#[test]
fn expansion_restores_each_threads_calls_and_all_else_survives() {
    let (mut random, set, mut instances) = (Rng::with_seed(2), templates(), 0);
    for _ in 0..120 {
        let hosts = vec![any_host(&mut random, ""), any_host(&mut random, "node=b ")];
        let lines = interleave(&mut random, hosts);
        let (mut reducer, mut reduced) = (Reducer::new(&set, random.bool()), String::new());
        for (number, line) in lines.iter().enumerate() {
            reducer.push(line.as_bytes());
            match random.u32(..300) {
                0..5 => reducer.cut(),
                5..7 => {
                    reducer.drain();
                    reduced += &popped(&mut reducer);
                    reducer.begin_block();
                    // A restart here neither repeats nor loses a call.
                    assert_eq!(calls_of(&reduced), calls_of(&lines[..=number].concat()));
                }
                _ => {}
            }
        }
        reducer.finish();
        reduced += &popped(&mut reducer);
        let calls = calls_of(&lines.concat());
        assert_eq!(calls_of(&reduced), calls);
        assert_eq!(calls_of(&reduce(&reduced, true).0), calls);

        let mut kept = reduced.split_inclusive('\n').filter(|line| !line.contains("SEALTRACE_")).peekable();
        for line in &lines {
            if kept.next_if_eq(&line.as_str()).is_none() {
                assert!(
                    ["syscall=1 success=yes", "syscall=35 success=yes", "PROCTITLE", "EOE"]
                        .iter()
                        .any(|part| line.contains(part)),
                    "{line}"
                );
            }
        }
        assert_eq!(kept.next(), None);
        assert_eq!(reduced.matches("avc:").count(), lines.concat().matches("avc:").count());
        let counts = reducer.counts();
        assert_eq!(counts.bytes_out, reduced.len() as u64);
        instances += counts.instances.iter().sum::<u64>();
    }
    assert!(instances > 1000, "{instances}");
}
