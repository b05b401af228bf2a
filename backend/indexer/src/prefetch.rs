//! Work that is done ahead on other threads and consumed in order.

use std::sync::mpsc::sync_channel;
use std::thread;

use crate::error::Result;

/// Each worker keeps this many results waiting, which bounds the memory.
const AHEAD: usize = 3;
const MOST_WORKERS: usize = 4;

pub fn workers() -> usize {
    thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS)
}

pub fn in_order<Job: Sync, Done: Send>(
    jobs: &[Job],
    workers: usize,
    prepare: impl Fn(&Job) -> Result<Done> + Sync,
    mut consume: impl FnMut(&Job, Done) -> Result<()>,
) -> Result<()> {
    if jobs.len() <= workers {
        return jobs.iter().try_for_each(|job| consume(job, prepare(job)?));
    }
    thread::scope(|scope| {
        let spawn = |worker: usize| {
            let (sender, receiver) = sync_channel(AHEAD);
            let prepare = &prepare;
            scope.spawn(move || {
                jobs.iter().skip(worker).step_by(workers).all(|job| sender.send(prepare(job)).is_ok())
            });
            receiver
        };
        let results: Vec<_> = (0..workers).map(spawn).collect();
        jobs.iter().zip(results.iter().cycle()).try_for_each(|(job, result)| {
            consume(job, result.recv().expect("a worker sends a result for each of its jobs")?)
        })
    })
}
