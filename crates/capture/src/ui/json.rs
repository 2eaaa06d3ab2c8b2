//! Reads AMD's JSON, whose rows gain columns from release to release.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{DeserializeOwned, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use wavesight_codeobj::InputFile;
use wavesight_sqtt::Cycle;

use crate::{Error, bytes};

pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    // A copy, since text that has passed as UTF-8 must not change afterwards.
    let bytes = bytes::map(&InputFile::new(path))?.to_vec();
    // Editors and shells on Windows save with a byte order mark, or as UTF-16.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    serde_json::from_str(&text).map_err(|cause| Error::damaged(path, cause))
}

/// Like [`read`], for a file that exists only if it has data.
pub(super) fn read_optional<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    path.exists().then(|| read(path)).transpose()
}

/// No decoder gives a larger time or count, and the analyses rely on the room above it.
pub(super) const LARGEST: u64 = 1 << 60;

/// A time that can be added to or taken from another.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "Cycle")]
pub(super) struct Time(pub Cycle);

impl TryFrom<Cycle> for Time {
    type Error = &'static str;

    fn try_from(time: Cycle) -> Result<Self, Self::Error> {
        (time.unsigned_abs() <= LARGEST).then_some(Self(time)).ok_or("a time is beyond 2^60 cycles")
    }
}

/// An array whose first elements are the fields of `T`. Any further ones are skipped.
pub(super) struct Columns<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Columns<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(ColumnsVisitor(PhantomData))
    }
}

struct ColumnsVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ColumnsVisitor<T> {
    type Value = Columns<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a row")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut row: A) -> Result<Columns<T>, A::Error> {
        let known = T::deserialize(SeqAccessDeserializer::new(&mut row))?;
        while row.next_element::<IgnoredAny>()?.is_some() {}
        Ok(Columns(known))
    }
}
