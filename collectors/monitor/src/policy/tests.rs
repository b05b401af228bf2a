use std::fs;
use std::os::unix::fs::PermissionsExt;

use sealtrace_monitor_client::{Processes, Rule, Spec};

use super::*;

fn policy(text: &str) -> Policy {
    Policy::parse(&format!("version = 1\n{text}")).unwrap()
}

fn greedy() -> Spec {
    Spec::new(Processes::All)
        .rule(Rule::tree("/", Ops::READ | Ops::WRITE).fields(Fields::PATH | Fields::DATA).synchronous())
        .rule(Rule::ignore("/tmp"))
        .rule(Rule::process(Ops::EXEC))
        .alert()
}

#[test]
fn later_exceptions_win_and_only_its_own_name_binds_root() {
    let policy = policy(
        "[default]\nallow = false\n[[exception]]\ngroups = [50, 'root']\nallow = true\nmonitors = 2\n\
         [[exception]]\nusers = [7]\nmonitors = 3\n[[exception]]\nusers = ['root']\nseal = false",
    );
    let seen = |uid, groups: &[u32]| {
        let rights = policy.rights(uid, groups);
        (rights.allow, rights.monitors, rights.seal)
    };
    assert_eq!(
        [seen(5, &[5]), seen(5, &[50]), seen(7, &[50])],
        [(false, 8, true), (true, 2, true), (true, 3, true)]
    );
    assert_eq!(seen(0, &[0]), (true, 64, false));
}

#[test]
fn a_request_is_narrowed_and_told_how_or_else_refused() {
    let text = "[default]\noperations = ['read']\nfields = ['path']\nsynchronous = false\nreliable = false\n\
                only_descendants = true\nalert = false\n";
    let mut spec = greedy();
    let told = policy(text).rights(5, &[]).judge(&mut spec, 77, Usage::default()).unwrap().join("\n");
    let first = Rule::tree("/", Ops::READ).fields(Fields::PATH).droppable();
    assert_eq!((&spec.rules[0], spec.rules[2].ops), (&first, Ops::NONE));
    assert_eq!(
        (spec.processes, spec.seal, spec.alert),
        (Processes::All & Processes::DescendantsOf(77), true, false)
    );
    for words in
        ["watch write", "field data", "rule 0 is batched", "rule 2 is droppable", "descendants", "alerts"]
    {
        assert!(told.contains(words), "{words} in {told}");
    }
    let refusal =
        |text: &str| policy(text).rights(5, &[]).judge(&mut greedy(), 77, Usage::default()).unwrap_err();
    assert!(refusal(&format!("{text}narrow = false")).contains("does not allow you to watch write"));
    assert!(refusal("[default]\noperations = ['socket']").contains("to watch read, write"));
}

#[test]
fn quotas_count_all_of_a_users_monitors() {
    let used = Usage::default().and(&greedy());
    let judge =
        |quota: &str| policy(&format!("[default]\n{quota}")).rights(5, &[]).judge(&mut greedy(), 1, used);
    assert_eq!(judge("monitors = 2\nrules = 6\nbuffer = 8192"), Ok(Vec::new()));
    assert!(judge("monitors = 1").unwrap_err().contains("quota of monitors is 1"));
    assert!(judge("rules = 5").unwrap_err().contains("would make 6"));
    assert!(judge("buffer = 8191").unwrap_err().contains("smaller buffer"));
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (text, fault) in [
        ("", "line 1: missing field `version`"),
        ("version = 2", "line 1: this agent knows only version 1"),
        ("version = 1\nhold_seconds = 0", "line 2: invalid value"),
        ("version = 1\n[default]\nmonitor = 1", "line 3: unknown field `monitor`"),
        ("version = 1\n[default]\nfields = ['paht']", "line 3: \"paht\" is none of time"),
        ("version = 1\n[default]\nusers = [1]", "line 2: `users` and `groups` belong"),
        ("version = 1\n[[exception]]\nallow = true", "line 2: this exception names no"),
        ("version = 1\n[[exception]]\nusers = ['no one']", "line 3: \"no one\" is not in /etc/passwd"),
    ] {
        let found = Policy::parse(text).unwrap_err();
        assert!(found.starts_with(fault), "{found}");
    }
}

#[test]
fn the_shipped_file_shows_the_defaults() {
    let text = include_str!("../../monitor-policy.toml");
    let enabled: Vec<_> = text
        .lines()
        .map(|line| line.strip_prefix('#').filter(|rest| !rest.starts_with(' ')).unwrap_or(line))
        .collect();
    let shown = Policy::parse(&enabled.join("\n")).unwrap();
    assert_eq!((shown.rights(5, &[]), shown.patience), (Rights::built_in(5), DEFAULT_PATIENCE));
}

#[test]
fn a_changed_file_counts_at_the_second_look_and_a_bad_one_never() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let write =
        |monitors: &str| fs::write(&file, format!("version = 1\ndefault.monitors = {monitors}")).unwrap();
    write("1");
    let mut watch = Watch::open(Some(file.path())).unwrap();
    let in_force = watch.shared();
    let monitors = || in_force.read().unwrap().rights(5, &[]).monitors;
    write("2");
    assert_eq!((watch.look(), monitors()), (None, 1));
    assert_eq!((watch.look().is_some(), watch.look(), monitors()), (true, None, 2));
    write("many");
    assert!(watch.look().or(watch.look()).unwrap().contains("line 2"));
    write("3");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o666)).unwrap();
    assert!(watch.look().or(watch.look()).unwrap().contains("Others than root"));
    assert_eq!(monitors(), 2);
}
