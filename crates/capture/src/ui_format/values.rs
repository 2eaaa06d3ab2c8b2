//! The times, maps and lists that all the files are made of.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use wavesight_sqtt::Cycle;

/// A map whose keys are numbers. AMD sorts them as text, and writes an empty map as `null`.
pub struct Map<K, V>(pub BTreeMap<K, V>);

impl<K, V> Default for Map<K, V> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: ToString, V: Serialize> Serialize for Map<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let sorted = BTreeMap::from_iter(self.0.iter().map(|(key, it)| (key.to_string(), it)));
        Some(sorted).filter(|map| !map.is_empty()).serialize(serializer)
    }
}

impl<'de, K: Deserialize<'de> + Ord, V: Deserialize<'de>> Deserialize<'de> for Map<K, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Option::deserialize(deserializer)?.unwrap_or_default()))
    }
}

/// A list of rows as it is read. AMD writes an empty one as `null`.
pub type Rows<T> = Option<Vec<Columns<T>>>;

/// No decoder gives a larger time or count, and the analyses rely on the room above it.
pub(crate) const LARGEST: u64 = 1 << 60;

/// A time that can be added to or taken from another.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(try_from = "Cycle")]
pub struct Time(pub Cycle);

impl TryFrom<Cycle> for Time {
    type Error = &'static str;

    fn try_from(time: Cycle) -> Result<Self, Self::Error> {
        (time.unsigned_abs() <= LARGEST).then_some(Self(time)).ok_or("a time is beyond 2^60 cycles")
    }
}

/// An array whose first elements are the fields of `T`. Later releases add columns, which are skipped.
pub struct Columns<T>(pub T);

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
