use super::netlink::Message;
use super::*;

/// What Linux 6.1 on x86-64 answered to AUDIT_GET and AUDIT_LIST_RULES under `varied.rules`.
const ANSWERS: &[u8] = include_bytes!("fixtures/varied.netlink");
/// What auditctl 3.0.9 listed at that time.
const LISTED: &str = include_str!("fixtures/varied.listed");

fn answers(kind: u16) -> Vec<&'static [u8]> {
    let mut rest = ANSWERS;
    let messages =
        std::iter::from_fn(|| Message::parse(rest.split_off(..word(rest, 0)?.next_multiple_of(4) as usize)?));
    messages.filter(|message| message.kind == kind).map(|message| message.payload).collect()
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_kernels_answers_read_as_auditctl_shows_them() {
    let rules: Vec<_> = answers(1013).into_iter().map(|rule| rule::render(rule).unwrap()).collect();
    assert_eq!(rules, LISTED.lines().collect::<Vec<_>>());

    let status = answers(1000)[0];
    let settings = Settings::from_status(status).unwrap();
    assert_eq!((settings.enabled, settings.failure, settings.lost), (1, 1, 0));
    assert_eq!((settings.backlog_limit, settings.backlog_wait_time), (8192, Some(60_000)));
    assert_eq!(Settings::from_status(&status[..32]).unwrap().backlog_wait_time, None);
}

#[test]
fn no_bytes_make_the_parsers_panic() {
    let (mut random, rules) = (fastrand::Rng::with_seed(1), answers(1013));
    for _ in 0..3000 {
        let mut bytes = rules[random.usize(..rules.len())].to_vec();
        for _ in 0..random.usize(..40) {
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
        }
        if random.bool() {
            bytes.truncate(random.usize(..bytes.len()));
        }
        assert!(rule::render(&bytes).is_none() || bytes.len() >= 1040);
        assert_eq!(Settings::from_status(&bytes).is_some(), bytes.len() >= 28);
        assert_eq!(Message::parse(&bytes).is_some(), bytes.len() >= 16);
    }
}

#[test]
fn a_loss_is_counted_once_across_restarts_resets_and_boots() {
    let count = |boot: &str, lost| LossCount { boot: boot.into(), lost };
    let rise = |boot, lost| count(boot, lost).rise_since(Some(&count("a", 10)));
    assert_eq!([rise("a", 10), rise("a", 25), rise("a", 3), rise("b", 0), rise("b", 12)], [0, 15, 3, 0, 12]);
    assert_eq!(count("a", 10).rise_since(None), 0);
}
