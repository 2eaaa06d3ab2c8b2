//! The secret in the server's URL, and how an open page learns that of the next run.
//!
//! Each run has a new token, since whoever takes the port between two runs is sent the old one. It
//! is a digest of a key that lasts and of the run's random name. The server tells anyone that name,
//! but the key only to a page that has the token, which neither stores it nor sends it anywhere.
//! The page goes on only with a server that proves to have the key, by a digest of a word that the
//! page has just chosen.

//! `web/src/server/resume.js` is the other half.

use std::io;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

const BYTES: usize = 18;

pub struct Token {
    /// What every URL must start with.
    pub text: String,
    /// The name of this run, which is no secret.
    run: String,
    /// It is empty if no later run can be reached with it.
    pub key: String,
}

impl Token {
    /// One that has nothing to do with any other.
    pub fn single() -> io::Result<Self> {
        Ok(Self { text: random()?, run: random()?, key: String::new() })
    }

    /// One that the pages of earlier runs with the same `secret` and `port` can work out.
    pub fn following(secret: &[u8], port: u16) -> io::Result<Self> {
        let (key, run) = (digest([&port.to_be_bytes()[..], secret].concat()), random()?);
        Ok(Self { text: digest(format!("{key} {run}")), run, key })
    }

    /// The name of this run and the proof that it has the key, for a page that sent `challenge`.
    pub fn introduction(&self, challenge: &str) -> String {
        let Self { key, run, .. } = self;
        format!("{run} {}", digest(format!("{key} {run} {challenge}")))
    }

    /// The time that it takes to compare digests says nothing about the token.
    pub fn is(&self, given: &str) -> bool {
        Sha256::digest(given) == Sha256::digest(&self.text)
    }
}

/// A word that nobody can guess.
pub fn random() -> io::Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(URL_SAFE_NO_PAD.encode(bytes))
}

/// It is cut short, so that it cannot be extended to the digest of a longer text.
fn digest(text: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(&Sha256::digest(text)[..BYTES])
}
