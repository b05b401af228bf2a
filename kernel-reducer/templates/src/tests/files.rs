use fastrand::Rng;

use crate::{Entry, Learned, Name, Outcome, Step, Template, TemplateSet, calls};

const FILE: &str = r#"version = 1
[[template]]
program = "/bin/ctrl"
duration = "20 ms"
steps = [
  { call = "write", fd = 3, path = "/out\\xff", size = 8, result = 8 },
  { call = "read", fd = 4, peer = "192.0.2.1:502", result = "positive" },
  { call = "nanosleep" },
]
"#;

#[test]
fn the_definition_and_its_id_never_change() {
    let definition = TemplateSet::parse(FILE).unwrap().templates[0].template.definition();
    let text = concat!(
        r#"{"version":1,"program":"/bin/ctrl","duration_ns":20000000,"steps":["#,
        r#"{"call":"write","fd":3,"path":"/out\\xff","size":8,"result":8},"#,
        r#"{"call":"read","fd":4,"peer":"192.0.2.1:502","result":"positive"},{"call":"nanosleep"}]}"#
    );
    assert_eq!(definition.text, text);
    assert_eq!(definition.id.to_string(), "07db2ac13de37c8707d9f5136db1cd7172b3b7a11ecace6b2838abd104c7913d");
    assert!(Template::from_definition(definition.id, &text.replace("502", "503")).is_err());
}

#[test]
fn a_refusal_has_the_line_and_the_reason() {
    let twice = format!("{FILE}{}", &FILE["version = 1\n".len()..]);
    let long =
        format!("steps = [\n{}", "{ call = 'read', fd = 0, object = 'pipe', result = 1 },".repeat(510));
    for (old, new, line, reason) in [
        ("version = 1", "", 1, "no template file"),
        ("version = 1", "version = 2\nnovel = true", 1, "newer"),
        ("duration", "duratoin", 4, "unknown field `duratoin`"),
        ("size", "sise", 6, "unknown field `sise`"),
        ("20 ms", "2 s", 4, "1 s"),
        ("20 ms", "soon", 4, "whole number"),
        ("/bin/ctrl", "ctrl", 3, "absolute"),
        ("\"write\"", "\"dup2\"", 6, "`dup2` is unsafe"),
        ("\"write\"", "\"\\u001b[2J\"", 6, "`?[2J` is unsafe"),
        ("\"write\"", "\"sendmsg\"", 6, "omit `size`"),
        ("fd = 4", "fd = -4", 7, "0 or more"),
        ("  { call = \"nanosleep\" },\n", "", 7, "must be a wait"),
        ("steps = [", "steps = [{ call = \"pause\" },", 5, "must come last"),
        ("steps = [", &long, 2, "has 513"),
        (FILE, &twice, 10, "repeats"),
    ] {
        let refusal = TemplateSet::parse(FILE.replace(old, new)).unwrap_err();
        assert!(refusal.line == Some(line) && refusal.reason.contains(reason), "{reason}: {refusal}");
    }
    assert!(TemplateSet::parse(vec![b'\n'; 5 << 20]).unwrap_err().reason.contains("4 MiB"));
}

fn any_entry(random: &mut Rng) -> Entry {
    let pieces: [&[u8]; 9] =
        [b"a", b"\\", b"xff", b"\xff", b"\"", b"\n", b"\x7f", "é".as_bytes(), "\u{202e}".as_bytes()];
    let name =
        |random: &mut Rng| [b"/", random.choice(pieces).unwrap(), random.choice(pieces).unwrap()].concat();
    let step = |random: &mut Rng| {
        let call = random.choice(calls::FOLDABLE).unwrap();
        let peer = Name::Peer("[2001:db8::1]:80".parse().unwrap());
        let objects = [Name::Path(name(random)), Name::Pipe, Name::Socket, Name::Unknown, peer];
        Step {
            call,
            descriptor: Some(random.i32(0..9)),
            object: random.choice(objects).unwrap(),
            size: (random.bool() && calls::has_size(call)).then(|| random.u64(..1 << 63)),
            outcome: if random.bool() { Outcome::Positive } else { Outcome::Exactly(random.i64(-99..99)) },
        }
    };
    let mut steps: Vec<_> = (0..random.usize(1..5)).map(|_| step(random)).collect();
    steps.push(Step::wait(random.choice(calls::WAITS).unwrap()));
    let time = |random: &mut Rng| random.bool().then(|| random.u64(1..1000) * 1000u64.pow(random.u32(..3)));
    let (program, thread) = (name(random), random.bool().then(|| name(random)));
    let template = Template { program, thread, steps, duration: time(random), interval: time(random) };
    Entry::new(template, random.bool().then(|| Learned { probability: random.f64(), instances: 7, bytes: 9 }))
}

#[test]
fn files_and_definitions_read_back_and_damage_never_panics() {
    let mut random = Rng::with_seed(1);
    for _ in 0..300 {
        let set = TemplateSet { templates: vec![any_entry(&mut random), any_entry(&mut random)] };
        let text = set.to_text();
        assert_eq!(TemplateSet::parse(&text).as_ref(), Ok(&set));
        assert!(!text.contains(['\x7f', '\u{202e}']));
        let Entry { template, id, .. } = &set.templates[0];
        assert_eq!(Template::from_definition(*id, &template.definition().text).as_ref(), Ok(template));
        let mut damaged = text.into_bytes();
        for _ in 0..4 {
            let at = random.usize(damaged.len() / 2..damaged.len());
            damaged[at] = *random.choice(b"09-\"[]{}=,\n\\ a\xff").unwrap();
            if let Ok(set) = TemplateSet::parse(&damaged) {
                assert_eq!(TemplateSet::parse(set.to_text()), Ok(set));
            }
        }
    }
}
