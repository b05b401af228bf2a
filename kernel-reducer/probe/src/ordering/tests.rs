use std::iter::from_fn;

use fastrand::Rng;
use sealtrace_events::probe::SystemCall;

use super::*;

fn call(number: u32) -> Item {
    Item::Entry(Entry::Call(SystemCall { number, ..SystemCall::default() }))
}

#[test]
fn each_call_comes_out_in_its_turn_and_as_early_as_it_can() {
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let (mut ordering, mut given) = (Ordering::default(), Vec::new());
        let mut holds: [Option<(Place, Vec<u32>)>; 3] = Default::default();
        let time = |number| u64::from(number) * 10;
        for number in 0..100 {
            match (&mut holds[rng.usize(..3)], rng.u8(..8)) {
                (hold @ None, 0..2) => *hold = Some((ordering.keep(time(number)), vec![number])),
                (Some((_, held)), 0..4) => held.push(number),
                (Some((place, held)), 4) => {
                    held.drain(..).for_each(|held| ordering.insert(place.or_later(time(held)), call(held)));
                    ordering.shift(place, time(number));
                    held.push(number);
                }
                (hold, _) => {
                    // As when the sweep took the hold: the thread's next call overtakes the flush.
                    ordering.push(time(number), call(number));
                    given.extend(from_fn(|| ordering.pop()));
                    if let Some((place, held)) = hold.take() {
                        held.into_iter()
                            .for_each(|held| ordering.insert(place.or_later(time(held)), call(held)));
                        ordering.free(place);
                    }
                }
            }
            given.extend(from_fn(|| ordering.pop()));
            let first_held = holds.iter().flatten().map(|(_, held)| held[0]).min();
            assert!(given.iter().cloned().eq((0..first_held.unwrap_or(number + 1)).map(call)), "seed {seed}");
        }
    }
}

#[test]
fn a_coarse_clock_does_not_reorder_a_thread() {
    let mut ordering = Ordering::default();
    ordering.push(7, call(0));
    let place = ordering.keep(7);
    ordering.push(7, call(3));
    [1, 2].into_iter().for_each(|number| ordering.insert(place.or_later(7), call(number)));
    ordering.free(place);
    assert!(from_fn(|| ordering.pop()).eq((0..4).map(call)));
}

#[test]
fn memory_is_bounded_and_the_excess_is_counted() {
    let details = vec![Detail::Arguments { count: 1, list: vec![Vec::new()] }];
    let exec = Item::Entry(Entry::Call(SystemCall { details, ..SystemCall::default() }));
    let mut ordering = Ordering::default();
    let place = ordering.keep(0);
    assert!(!ordering.is_crowded());
    ordering.bytes = MOST_BYTES - CALL_BYTES;
    [exec.clone(), call(1), Item::Lost(5), call(2)].into_iter().for_each(|item| ordering.push(1, item));
    assert!(ordering.is_crowded() && ordering.pop().is_none());
    ordering.free(place);
    assert!(from_fn(|| ordering.pop()).eq([exec, Item::Lost(7)]));
    assert_eq!(ordering.bytes, MOST_BYTES - CALL_BYTES);
}
