//! An enrolment token: a secret, and the two keys by which the server that made it is known.
//!
//! ```text
//! st1.<secret>.<the server's Ed25519 key>.<SHA-256 of its own TLS key>      each 64 hex digits
//! ```

use std::fs::File;
use std::io::Read;
use std::path::Path;

use sealtrace_evidence::ServerKey;

use crate::error::{Error, OnPath, Result};

const MOST_FILE_BYTES: u64 = 4096;

pub struct Token {
    pub secret: String,
    pub server_key: ServerKey,
    pub tls_pin: String,
}

impl Token {
    pub fn parse(text: &str) -> Result<Self> {
        let is_hex = |part: &str| {
            part.len() == 64 && part.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
        };
        if let ["st1", secret, server_key, tls_pin] = text.trim().split('.').collect::<Vec<_>>()[..]
            && is_hex(secret)
            && is_hex(tls_pin)
            && let Ok(server_key) = server_key.parse()
        {
            return Ok(Self { secret: secret.into(), server_key, tls_pin: tls_pin.into() });
        }
        Err(Error::new("That is not a token; copy all of the one that `sealtrace hosts token` prints."))
    }

    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MOST_FILE_BYTES).read_to_end(&mut bytes))
            .on("read", path)?;
        Self::parse(&String::from_utf8_lossy(&bytes)).map_err(|_| {
            Error::new(format!(
                "{} holds no token; put in it the one that `sealtrace hosts token` prints.",
                path.display()
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_token_is_taken() {
        let text = format!("st1.{}.{}.{}", "1a".repeat(32), "2b".repeat(32), "3c".repeat(32));
        let token = Token::parse(&format!(" {text}\n")).unwrap();
        assert_eq!(
            (token.secret, token.server_key.0, token.tls_pin),
            ("1a".repeat(32), [0x2b; 32], "3c".repeat(32))
        );
        for end in 0..text.len() {
            assert!(Token::parse(&text[..end]).is_err());
            assert!(Token::parse(&format!("{}\r{}", &text[..end], &text[end + 1..])).is_err());
        }
        assert!(Token::parse(&format!("{text}.")).is_err());
    }
}
