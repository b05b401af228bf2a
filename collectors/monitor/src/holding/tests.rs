use super::*;
use crate::testing::{FakeStops, Sleeper, until};

fn claim(monitor: u64) -> Claim {
    Claim { monitor, owner: rustix::process::getuid().as_raw() }
}

fn holder() -> (Holder, Arc<FakeStops>) {
    let stops = Arc::new(FakeStops::default());
    (Holder::new(stops.clone()), stops)
}

/// Returns once the lane has carried out every order so far.
fn settle(holder: &mut Holder) {
    let (marker, (done, followed)) = (Sleeper::start(), mpsc::channel());
    holder.follow(marker.pid(), claim(99), done);
    let _ = followed.recv();
    assert!(!marker.shows("TracerPid:\t0\n"));
}

#[test]
fn a_hold_outlasts_sigcont_and_ends_with_its_last_claim() {
    let ((mut holder, _), sleeper) = (holder(), Sleeper::start());
    holder.hold(sleeper.pid(), claim(1));
    holder.hold(sleeper.pid(), claim(2));
    until(|| sleeper.is_held());
    sleeper.signal(Signal::CONT);
    holder.release(sleeper.pid(), 1);
    settle(&mut holder);
    assert!(sleeper.is_held());
    holder.forget(2);
    until(|| sleeper.runs_free());
}

#[test]
fn a_hold_ends_with_its_holder() {
    let ((mut holder, stops), sleeper) = (holder(), Sleeper::start());
    stops.stop(&sleeper);
    holder.take_over(sleeper.pid(), vec![claim(1)], Vec::new());
    until(|| !stops.contains(sleeper.pid()));
    assert!(sleeper.is_held());
    drop(holder);
    until(|| sleeper.runs_free());
}

#[test]
fn nobody_holds_a_process_that_they_could_not_stop() {
    let ((mut holder, _), sleeper) = (holder(), Sleeper::start());
    holder.hold(sleeper.pid(), Claim { monitor: 1, owner: 54_321 });
    settle(&mut holder);
    assert!(sleeper.runs_free());
}

#[test]
fn someone_elses_stop_survives_a_release_whenever_it_came() {
    let (mut holder, stops) = holder();
    let [before, during, behind_the_probes] = [(); 3].map(|()| Sleeper::start());
    before.signal(Signal::STOP);
    until(|| before.shows("T (stopped)"));
    holder.hold(before.pid(), claim(1));
    holder.hold(during.pid(), claim(1));
    stops.stop(&behind_the_probes);
    behind_the_probes.signal(Signal::STOP);
    holder.take_over(behind_the_probes.pid(), vec![claim(1)], Vec::new());
    let all = [&before, &during, &behind_the_probes];
    until(|| all.iter().all(|sleeper| sleeper.is_held()));
    during.signal(Signal::STOP);
    holder.forget(1);
    until(|| all.iter().all(|sleeper| sleeper.shows("T (stopped)") && sleeper.shows("TracerPid:\t0\n")));
}

#[test]
fn a_followed_process_obeys_job_control() {
    let ((mut holder, _), sleeper) = (holder(), Sleeper::start());
    let (done, followed) = mpsc::channel();
    holder.follow(sleeper.pid(), claim(1), done);
    let _ = followed.recv();
    sleeper.signal(Signal::STOP);
    until(|| sleeper.is_held());
    sleeper.signal(Signal::CONT);
    until(|| sleeper.shows("(sleeping)"));
    assert!(!sleeper.runs_free());
    holder.forget(1);
    until(|| sleeper.runs_free());
}

#[test]
fn a_thread_with_another_tracer_stays_on_the_guardians_list() {
    let ((mut debugger, _), (mut holder, stops), sleeper) = (holder(), holder(), Sleeper::start());
    stops.stop(&sleeper);
    debugger.hold(sleeper.pid(), claim(7));
    until(|| sleeper.is_held());
    holder.take_over(sleeper.pid(), vec![claim(1)], Vec::new());
    settle(&mut holder);
    drop((holder, debugger));
    until(|| sleeper.shows("T (stopped)"));
    guardian::sweep(&*stops);
    until(|| sleeper.runs_free());
}

#[test]
fn a_release_sends_nothing_to_the_next_holder_of_the_id() {
    let ((mut debugger, _), (mut holder, stops), sleeper) = (holder(), holder(), Sleeper::start());
    stops.stop(&sleeper);
    debugger.hold(sleeper.pid(), claim(7));
    until(|| sleeper.is_held());
    holder.take_over(sleeper.pid(), vec![claim(1)], Vec::new());
    settle(&mut holder);
    drop(debugger);
    until(|| sleeper.shows("T (stopped)"));
    // As the probe does when the id is reused.
    stops.remove(sleeper.pid());
    holder.forget(1);
    settle(&mut holder);
    assert!(sleeper.shows("T (stopped)"));
}

#[test]
fn the_guardian_kills_a_silent_broker_and_continues_what_it_had_stopped() {
    let (stops, [broker, stopped]) = (FakeStops::default(), [(); 2].map(|()| Sleeper::start()));
    stops.stop(&stopped);
    let handle =
        rustix::process::pidfd_open(as_pid(broker.pid()).unwrap(), rustix::process::PidfdFlags::empty());
    let (brokers_end, lifeline) = UnixStream::pair().unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            guardian::outlive(&handle.unwrap(), lifeline, std::time::Duration::from_millis(20), &stops)
        });
        let _cut_at_the_end = brokers_end;
        until(|| broker.shows("(zombie)") && stopped.runs_free());
    });
}
