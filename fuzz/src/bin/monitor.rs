//! What a monitor and the broker send each other, and a specification in TOML.

#![no_main]

use sealtrace_monitor_client::Spec;
use sealtrace_monitor_client::wire::{Reply, Request, Wire, decode};

fn assert_comes_back<T: Wire + PartialEq + std::fmt::Debug>(message: &T) {
    let mut bytes = Vec::new();
    message.put(&mut bytes);
    assert_eq!(decode::<T>(&bytes).as_ref(), Ok(message));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(Request::Create(spec)) = decode(bytes) {
        assert_comes_back(&spec);
        let _ = (spec.check(), spec.paths().count(), spec.to_toml());
    }
    if let Ok(Reply::Events(events)) = decode(bytes) {
        for event in &events {
            assert_comes_back(event);
            let line = event.to_json();
            assert!(line.bytes().all(|byte| matches!(byte, b' '..=b'~')), "a line could steer a terminal");
            serde_json::from_str::<serde_json::Value>(&line).expect("a line is JSON");
        }
    }
    if let Ok(Ok(spec)) = str::from_utf8(bytes).map(Spec::from_toml) {
        spec.check().expect("the text was checked");
        assert_comes_back(&spec);
        assert_eq!(Spec::from_toml(&spec.to_toml()).expect("its own text is readable"), spec);
    }
});
