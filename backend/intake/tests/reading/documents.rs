//! Each file starts with an audit line, so that what is cut does not depend on what the JSON means.

use fastrand::Rng;
use sealtrace_evidence::Kind;
use sealtrace_intake::SealedAs;
use sealtrace_intake::limits::{MAX_JSON_NESTING, MAX_RECORD};
use serde_json::{Value, json};

use crate::support::*;

fn cut(text: &str) -> Vec<(Kind, String)> {
    records(&read(audit_line(0) + text)).split_off(1)
}

fn documents(text: &str) -> Vec<Value> {
    let parse = |(kind, text): (Kind, String)| {
        assert_eq!(kind, Kind::DOCUMENT, "{text}");
        serde_json::from_str(&text).unwrap()
    };
    cut(text).into_iter().map(parse).collect()
}

fn random_value(rng: &mut Rng, depth: usize) -> Value {
    let text = |rng: &mut Rng| -> String {
        (0..rng.usize(..6))
            .map(|_| rng.choice(["\"", "\\", "{", "}", "]", ",", "\n", "é"]).unwrap())
            .collect()
    };
    match rng.usize(..if depth == 0 { 4 } else { 6 }) {
        0 => json!(text(rng)),
        1 => json!(rng.i64(..)),
        2 => json!(-1.5e300),
        3 => json!(rng.choice([None, Some(true), Some(false)])),
        4 => (0..rng.usize(..4)).map(|_| random_value(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..4)).map(|_| (text(rng), random_value(rng, depth - 1))).collect(),
    }
}

#[test]
fn random_documents_are_found_in_every_layout() {
    let mut rng = Rng::with_seed(7);
    let pretty = |value: &Value| serde_json::to_string_pretty(value).unwrap();
    for _ in 0..200 {
        let hit = |_| json!({"_source": {"hits": {"hits": [{"a": 1}]}, "b": random_value(&mut rng, 4)}});
        let hits: Vec<_> = (0..3).map(hit).collect();
        let response = json!({"a": [1], "hits": {"a": {"value": 3}, "hits": hits, "z": 1}, "took": [{}]});
        let layouts = [
            json!(hits).to_string(),
            pretty(&json!(hits)),
            pretty(&json!(hits)).replace('\n', "\r\n"),
            hits.iter().map(pretty).collect::<Vec<_>>().join("\n"),
            hits.iter().map(pretty).collect::<Vec<_>>().join(",\n"),
            hits.iter().map(Value::to_string).collect(),
            response.to_string(),
            pretty(&response),
            json!({"responses": [response]}).to_string(),
        ];
        for layout in layouts {
            assert_eq!(documents(&layout), hits, "{layout}");
        }
    }
}

#[test]
fn one_object_a_line_and_text_with_brackets_are_just_lines() {
    let texts =
        ["{\"a\":1}\n{\"a\":[{\"b\":2}]}\n", "[   12.5] usb 1-1\n[\n{x}\n", "{\"a\" b\n", "{\"a\":\"cut"];
    for text in texts {
        assert_eq!(read(audit_line(0) + text).manifest.files[0].sealed_as, SealedAs::Lines, "{text}");
    }
}

#[test]
fn a_response_larger_than_a_record_is_streamed() {
    let hits = vec![json!({"_source": {"a": "x".repeat(1000)}}); 5000];
    assert!(documents(&json!({"hits": {"hits": hits}}).to_string()) == hits);
}

#[test]
fn prompts_around_json_are_kept_as_lines() {
    let kinds: Vec<_> = cut("$ curl\n{\n\"a\": 1\n}\n$ exit\n").into_iter().map(|(kind, _)| kind).collect();
    assert_eq!(kinds, [Kind::LINE, Kind::DOCUMENT, Kind::LINE]);
}

#[test]
fn broken_json_swallows_neither_lines_nor_later_documents() {
    let line = audit_line(1);
    let found = cut(&format!("{{\n\"a\": [\n{line}{{\"b\": 1,\n{{\n\"c\": 2}}\n{{\n\"cut\""));
    let texts: Vec<_> = found.iter().map(|(_, text)| &text[..]).collect();
    assert_eq!(texts, ["{\n", "\"a\": [\n", &line, "{\"b\": 1,\n", "{\n\"c\": 2}", "{\n", "\"cut\""]);
    assert_eq!(found[4].0, Kind::DOCUMENT);
}

#[test]
fn a_number_that_json_lacks_costs_no_other_document() {
    assert_eq!(cut(r#"[{"a":NaN},{"a":-Infinity},{"a":1}]"#)[2], (Kind::DOCUMENT, r#"{"a":1}"#.to_owned()));
    assert!(refusal("{\n\"a\": NaN}").contains("JSON is invalid"));
}

#[test]
fn an_oversized_document_is_kept_in_pieces() {
    let found = cut(&json!([{"a": "x".repeat(MAX_RECORD * 3 / 2)}, {"b": 1}]).to_string());
    let kinds: Vec<_> = found.iter().map(|(kind, _)| *kind).collect();
    assert_eq!(kinds, [Kind::LINE_PART, Kind::LINE, Kind::DOCUMENT]);
}

#[test]
fn nesting_meets_its_limit() {
    let nested = |depth: usize| format!("{}1{}", "{\"a\":\n".repeat(depth), "}".repeat(depth));
    assert_eq!(documents(&nested(MAX_JSON_NESTING)).len(), 1);
    assert!(warnings(&read(audit_line(0) + &nested(MAX_JSON_NESTING + 1))).contains("limit of 64"));
    assert!(refusal(nested(100_000)).contains("limit of 64"));
}
