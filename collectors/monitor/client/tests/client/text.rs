use sealtrace_monitor_client::{Error, Id, Network, Ops, Processes, Rule, Spec};

use crate::random;

#[test]
fn a_specification_survives_its_text_and_damage_is_never_a_panic() {
    for mut rng in random::seeds() {
        let spec = random::spec(&mut rng);
        let text = spec.to_toml();
        assert!(text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n')), "{text}");
        assert_eq!(Spec::from_toml(&text).expect(&text), spec);
        let mut bytes = text.into_bytes();
        random::damage(&mut rng, &mut bytes);
        match Spec::from_toml(&String::from_utf8_lossy(&bytes)) {
            Ok(other) => other.check().unwrap(),
            Err(error) => assert!(!error.to_string().contains(char::is_control), "{error:?}"),
        }
    }
}

#[test]
fn short_forms_mean_what_they_seem_to() {
    let text = r#"
        alert = true
        processes = { euid = "root", not = { or = [{ gid = "root" }, false] } }
        [[socket]]
        ports = 25
        [[file]]
        path = "~/.gnupg"
        [[process]]
        on = "exec"
    "#;
    let others = Processes::Group(Id::Real, 0) | !Processes::All;
    let expected = Spec::new(Processes::User(Id::Effective, 0) & !others)
        .rule(Rule::socket(Network::ANY, 25..=25, Ops::CONNECT))
        .rule(Rule::tree(format!("{}/.gnupg", std::env::var("HOME").unwrap()), Ops::FILE))
        .rule(Rule::process(Ops::EXEC));
    assert_eq!(Spec::from_toml(text).unwrap(), expected.alert());
}

#[test]
fn each_mistake_is_named_with_its_line() {
    let deep = format!("\nprocesses = {}true{}", "{ not = ".repeat(20), " }".repeat(20));
    let endless = format!("\nprocesses = {}", "{ not = ".repeat(100_000));
    for (text, at, words) in [
        ("name = 'a'\nname = ", 2, "not TOML"),
        ("colour = 1\nversion = 2", 2, "only version 1"),
        ("\n[[files]]", 2, "no key \"files\""),
        ("\n\n[[file]]\non = ['read']", 3, "no path"),
        ("[[file]]\npath = '/'\non = [\n'read',\n'connect']", 5, "cannot be \"connect\"; choose from read"),
        ("[[file]]\npath = '/'\nscope = 'deep'", 3, "choose from self, subdirectories"),
        ("[[file]]\npath = 7", 2, "text in quotes"),
        ("[[process]]\n[[process]]\non = []", 2, "no operation"),
        ("[[process]]\nsynchronous = true\ndroppable = true", 1, "both"),
        ("[[process]]\npath = '/'", 2, "no key \"path\""),
        ("[[socket]]\nnetwork = '10.0.0.0/33'", 2, "no address range"),
        ("[[socket]]\nnetwork = '10.0.0.0/255.0.255.0'", 2, "no address range"),
        ("[[socket]]\nports = 65536", 2, "no port"),
        ("[[socket]]\nports = '90-80'", 2, "no port"),
        ("[processes]\npid = -1", 2, "whole number"),
        ("[processes]\nuid = 'no such user'", 2, "/etc/passwd has no"),
        ("[processes]\nor = { pid = 1, uid = 0 }", 2, "a list of conditions"),
        ("\n[processes]", 2, "a condition"),
        ("\nbuffer = 0\n[[process]]", 2, "buffer of 1 to"),
        ("\nname = \"\\u001b[2J\"\n[[process]]", 2, "give a name"),
        ("seal = false\nalert = true\n[[process]]", 2, "only sealed events"),
        (&deep, 2, "nests over 16"),
        (&endless, 2, "not TOML"),
    ] {
        let error = Spec::from_toml(text).unwrap_err();
        assert!(matches!(error, Error::Invalid { line: Some(line), .. } if line == at), "{error}");
        assert!(error.to_string().contains(words), "{error}");
    }
    assert!(Spec::from_toml("").unwrap_err().to_string().contains("watches nothing"));
}

#[test]
fn a_range_holds_its_own_addresses_only() {
    for (range, inside, outside) in [
        ("10.1.2.3/8", "10.255.255.255", "11.0.0.0"),
        ("0.0.0.0/0", "::ffff:1.2.3.4", "::1"),
        ("192.0.2.1", "192.0.2.1", "192.0.2.0"),
        ("2001:db8::/32", "2001:db8:ffff::", "2001:db9::"),
    ] {
        let network: Network = range.parse().unwrap();
        assert!(network.contains(inside.parse().unwrap()) && !network.contains(outside.parse().unwrap()));
    }
}
