//! The parameters that several routes share, and the limits on their values.

use std::fmt::Display;
use std::ops::{Range, RangeInclusive};

use schemars::JsonSchema;
use serde::Deserialize;
use wavesight_sqtt::Cycle;

/// Beyond this the page's numbers are not whole.
const MAX_CYCLE: Cycle = 1 << 53;
/// The most columns and tracks that one reply covers.
const MAX_WIDTH: usize = 4096;
const MAX_TRACKS: usize = 256;

/// What is wrong with a request's query.
#[derive(Debug)]
pub struct BadQuery(pub String);

pub type Result<T> = std::result::Result<T, BadQuery>;

pub fn bad<T>(message: impl Display) -> Result<T> {
    Err(BadQuery(message.to_string()))
}

/// One of the captures of `wavesight view A B`.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SideName {
    A,
    B,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EmptyQuery {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SideQuery {
    pub side: Option<SideName>,
}

/// Declares the query of a route about one dispatch. Serde cannot both flatten a shared struct and
/// refuse unknown parameters.
macro_rules! dispatch_query {
    ($(#[$doc:meta])* $name:ident { $($fields:tt)* }) => {
        $(#[$doc])*
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            pub side: Option<$crate::request::SideName>,
            /// An index into the side's dispatches.
            pub dispatch: usize,
            $($fields)*
        }
    };
}
pub(crate) use dispatch_query;

dispatch_query!(DispatchQuery {});

/// The parameter `name`, if its `value` lies in `range`.
pub fn within<T: PartialOrd + Display>(
    name: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<T> {
    let (least, most) = (range.start(), range.end());
    match value {
        _ if range.contains(&value) => Ok(value),
        _ if range.is_empty() => bad(format_args!("there is no {name} to choose")),
        _ => bad(format_args!("`{name}` must be from {least} to {most}, not {value}")),
    }
}

/// An index into a list that has `length` elements.
pub fn index(name: &str, value: usize, length: usize) -> Result<usize> {
    within(name, value, usize::from(length == 0)..=length.saturating_sub(1))
}

/// The columns of a summary.
pub fn width(value: usize) -> Result<usize> {
    within("width", value, 1..=MAX_WIDTH)
}

pub fn cycle(name: &str, value: Cycle) -> Result<Cycle> {
    within(name, value, -MAX_CYCLE..=MAX_CYCLE)
}

pub fn span(from: Cycle, to: Cycle) -> Result<Range<Cycle>> {
    let span = cycle("from", from)?..cycle("to", to)?;
    if span.is_empty() { bad("`from` must be less than `to`") } else { Ok(span) }
}

pub fn optional_span(from: Option<Cycle>, to: Option<Cycle>) -> Result<Option<Range<Cycle>>> {
    match (from, to) {
        (None, None) => Ok(None),
        (Some(from), Some(to)) => span(from, to).map(Some),
        _ => bad("`from` and `to` come together"),
    }
}

/// The rows on screen, of a list that has `length`. A screen can be longer than the list.
pub fn screen(first: Option<usize>, count: Option<usize>, length: usize) -> Result<Range<usize>> {
    let first = within("first", first.unwrap_or(0), 0..=length)?;
    let count = within("count", count.unwrap_or(MAX_TRACKS), 0..=MAX_TRACKS)?;
    Ok(first..length.min(first + count))
}
