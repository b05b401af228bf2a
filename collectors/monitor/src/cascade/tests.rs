use std::process::{Command, Stdio};

use super::*;

fn missed(circles: &[Vec<u32>], edges: &[(usize, u32)]) -> Vec<Vec<u32>> {
    plan(circles, |place, pid| edges.contains(&(place, pid))).into_iter().map(|plan| plan.missed).collect()
}

#[test]
fn the_youngest_monitor_of_a_cycle_gives_way_and_a_chain_loses_nothing() {
    let circles = [vec![10], vec![20, 21], vec![30]];
    assert_eq!(missed(&circles, &[(0, 21), (1, 30), (2, 10)]), [vec![], vec![], vec![10]]);
    assert_eq!(missed(&circles, &[(2, 20), (1, 10), (2, 10)]), vec![Vec::<u32>::new(); 3]);
    assert_eq!(missed(&circles, &[(1, 21)]), [vec![], vec![21], vec![]]);
}

#[test]
fn no_plan_has_a_cycle() {
    let mut random = fastrand::Rng::with_seed(43);
    for _ in 0..300 {
        let circles: Vec<Vec<u32>> = (0..6).map(|_| vec![random.u32(..9), random.u32(..9)]).collect();
        let edges: Vec<(usize, u32)> = (0..20).map(|_| (random.usize(..6), random.u32(..9))).collect();
        let plans = plan(&circles, |place, pid| edges.contains(&(place, pid)));
        let watches = |one: usize, other: usize| {
            circles[other].iter().any(|pid| edges.contains(&(one, *pid)) && !plans[one].all.contains(pid))
        };
        let mut left: Vec<usize> = (0..6).collect();
        while let Some(leaf) = left.iter().position(|&one| !left.iter().any(|&other| watches(one, other))) {
            left.remove(leaf);
        }
        assert!(left.is_empty(), "{circles:?} {edges:?}");
    }
}

#[test]
fn a_circle_has_the_whole_pipeline_after_the_monitor_and_nothing_before_it() {
    let start = |input: Stdio| {
        Command::new("cat").stdin(input).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
    };
    let mut pipeline = vec![start(Stdio::piped())];
    for place in 0..3 {
        let output = pipeline[place].stdout.take().unwrap();
        pipeline.push(start(output.into()));
    }
    let pids: Vec<u32> = pipeline.iter().map(|child| child.id()).collect();
    let circle = circle_of(pids[1], |status| pids.contains(&status.pid));
    assert_eq!(circle.iter().map(|member| member.status.pid).collect::<Vec<_>>(), pids[1..]);
    pipeline.iter_mut().for_each(|child| _ = child.wait());
}
