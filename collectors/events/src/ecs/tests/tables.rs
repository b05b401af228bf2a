//! The tables of meanings are text, so the compiler does not check them.

use crate::ecs::meaning::{CALLS, RECORDS};
use crate::ecs::template;
use crate::vocabulary::{arch_number, record_type_name, record_type_number, syscall_number};

const CATEGORIES: &str =
    "authentication configuration driver file host iam intrusion_detection network package process session";
const TYPES: &str = "access allowed change connection creation deletion denied end group info start user";

/// Types that only add to a call, and end markers.
const DETAILS: &str = "SYSCALL PATH IPC SOCKETCALL SOCKADDR CWD EXECVE IPC_SET_PERM MQ_OPEN MQ_SENDRECV \
    MQ_NOTIFY MQ_GETSETATTR KERNEL_OTHER FD_PAIR OBJ_PID EOE BPRM_FCAPS CAPSET MMAP PROCTITLE OPENAT2 AVC_PATH \
    MAC_TASK_CONTEXTS MAC_OBJ_CONTEXTS";

fn has(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

#[test]
fn classes_are_values_that_ecs_allows() {
    for (name, meaning) in CALLS.iter().chain(RECORDS.iter()) {
        assert!(meaning.categories.iter().all(|category| has(CATEGORIES, category)), "{name}");
        assert!(meaning.types.iter().all(|kind| has(TYPES, kind)), "{name}");
        assert!(meaning.action.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-'), "{name}");
    }
}

#[test]
fn sentences_are_well_formed() {
    for (name, meaning) in CALLS.iter().chain(RECORDS.iter()) {
        for failed in [false, true] {
            let sentence = template::fill(meaning.sentence, failed, &|_| Some("x".into()));
            assert!(sentence.contains(' ') && !sentence.contains(|mark| "<|>[]{}".contains(mark)), "{name}");
        }
    }
}

#[test]
fn every_call_is_one_that_a_kernel_has() {
    let arches = ["x86_64", "i386", "arm"].map(|name| arch_number(name).unwrap());
    for name in CALLS.keys().filter(|name| **name != "*") {
        assert!(arches.iter().any(|&arch| syscall_number(arch, name).is_some()), "{name}");
    }
}

#[test]
fn every_record_type_has_a_meaning_and_every_meaning_a_type() {
    for name in (1000..3000).filter_map(record_type_name) {
        assert_ne!(RECORDS.contains_key(name), has(DETAILS, name), "{name}");
    }
    for name in RECORDS.keys().filter(|name| **name != "*" && !name.starts_with("SEALTRACE_")) {
        assert!(record_type_number(name.split('/').next().unwrap()).is_some(), "{name}");
    }
}
