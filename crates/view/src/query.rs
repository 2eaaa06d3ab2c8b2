//! Reads the query of a request, and says what is wrong with it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::{Range, RangeInclusive};

use wavesight_sqtt::Cycle;

/// Beyond this the page's numbers are not whole.
const MAX_CYCLE: Cycle = 1 << 53;

/// Why a request has no reply.
#[derive(Debug)]
pub enum Refusal {
    BadQuery(String),
    NoSuchRoute,
}

pub type Result<T> = std::result::Result<T, Refusal>;

pub fn bad<T>(message: impl Display) -> Result<T> {
    Err(Refusal::BadQuery(message.to_string()))
}

/// The parameters that are yet to be read.
pub struct Query(BTreeMap<String, String>);

impl Query {
    pub fn parse(text: &str) -> Result<Self> {
        let mut parameters = BTreeMap::new();
        for (name, value) in form_urlencoded::parse(text.as_bytes()) {
            if parameters.insert(name.to_string(), value.into_owned()).is_some() {
                return bad(format_args!("`{name}` is given twice"));
            }
        }
        Ok(Self(parameters))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    fn number(&mut self, name: &str, range: RangeInclusive<i64>) -> Result<Option<i64>> {
        let Some(text) = self.0.remove(name) else { return Ok(None) };
        let (least, most) = (range.start(), range.end());
        match text.parse().ok().filter(|number| range.contains(number)) {
            Some(number) => Ok(Some(number)),
            None if range.is_empty() => bad(format_args!("there is no {name} to choose")),
            None => bad(format_args!(
                "`{name}` must be a whole number from {least} to {most}, not `{text}`"
            )),
        }
    }

    /// A number from 1 to `most`.
    pub fn count(&mut self, name: &str, most: usize) -> Result<Option<usize>> {
        Ok(self.number(name, 1..=most as i64)?.map(|number| number as usize))
    }

    /// An index into a list that has `length` elements.
    pub fn index(&mut self, name: &str, length: usize) -> Result<Option<usize>> {
        Ok(self.number(name, 0..=length as i64 - 1)?.map(|number| number as usize))
    }

    pub fn cycle(&mut self, name: &str) -> Result<Option<Cycle>> {
        self.number(name, -MAX_CYCLE..=MAX_CYCLE)
    }

    /// `from` and `to`.
    pub fn span(&mut self) -> Result<Option<Range<Cycle>>> {
        match (self.cycle("from")?, self.cycle("to")?) {
            (None, None) => Ok(None),
            (Some(from), Some(to)) if from < to => Ok(Some(from..to)),
            (Some(_), Some(_)) => bad("`from` must be less than `to`"),
            _ => bad("`from` and `to` come together"),
        }
    }

    pub fn choice<T: Copy>(&mut self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(text) = self.0.remove(name) else { return Ok(None) };
        if let Some(choice) = choices.iter().find(|choice| choice.0 == text) {
            return Ok(Some(choice.1));
        }
        let words = Vec::from_iter(choices.iter().map(|choice| choice.0)).join(" or ");
        bad(format_args!("`{name}` must be {words}, not `{text}`"))
    }

    /// Refuses what has not been read.
    pub fn finish(self) -> Result<()> {
        self.0.keys().next().map_or(Ok(()), |name| bad(format_args!("`{name}` means nothing here")))
    }
}

pub trait Required<T> {
    fn required(self, name: &str) -> Result<T>;
}

impl<T> Required<T> for Result<Option<T>> {
    fn required(self, name: &str) -> Result<T> {
        self?.map_or_else(|| bad(format_args!("`{name}` is missing")), Ok)
    }
}
