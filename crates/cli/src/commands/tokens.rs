//! `wavesight tokens`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, bail};
use serde::{Serialize, Serializer};
use wavesight_capture::{Capture, Options, Run, Trace};
use wavesight_sqtt::{Cycle, Generation, Token, Tokens};

use crate::exit::{Outcome, Usage};
use crate::output::{self, FAINT};

#[derive(clap::Args)]
pub struct Args {
    /// An .att or .rgp file
    file: PathBuf,
    /// The shader engine, if the file holds several
    #[arg(long, value_name = "N")]
    engine: Option<u32>,
    /// Skip the tokens that start before this byte
    #[arg(long, value_name = "BYTE", default_value_t = 0)]
    from: u64,
    /// Stop after this many tokens
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Json<'a> {
    generation: String,
    tokens: Listed<'a>,
    tokens_truncated: bool,
}

/// The chosen tokens. They are read anew for each use, since there can be a billion.
struct Listed<'a> {
    tokens: Tokens<'a>,
    from: u64,
    top: usize,
}

#[derive(Serialize)]
struct TokenJson {
    byte_offset: u64,
    bit_offset: u8,
    size_bits: u8,
    time_cycles: Cycle,
    name: &'static str,
    #[serde(serialize_with = "fields")]
    fields: Token,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let capture = Capture::open(std::slice::from_ref(&self.file), &Options::default())?;
        let listed = self.list(&capture);
        // A change explains any other failure.
        capture.watch().require_unchanged()?;
        listed
    }

    fn list(&self, capture: &Capture) -> anyhow::Result<Outcome> {
        let trace = self.choose(capture)?;
        let (generation, bytes) = (trace.header()?.generation, trace.bytes()?);
        let name = trace.path().display();
        let tokens = Tokens::new(&bytes).with_context(|| name.to_string())?;
        let listed = Listed { tokens, from: self.from, top: self.top.unwrap_or(usize::MAX) };
        let mut rest = listed.tokens.clone();
        let truncated = self.top.is_some_and(|top| listed.uncapped().nth(top).is_some());
        if self.json {
            let generation = generation.to_string();
            output::json(&Json { generation, tokens: listed, tokens_truncated: truncated })?;
        } else {
            write(&listed, generation, truncated)?;
        }
        if !truncated {
            rest.try_for_each(|token| token.map(drop)).with_context(|| name.to_string())?;
            if rest.offset() < bytes.len() as u64 {
                let (end, start) = (bytes.len(), rest.offset());
                output::warning(format_args!(
                    "{name}: it ends at byte {end}, inside the token at byte {start}; \
                     `wavesight check` says whether it is truncated"
                ));
            }
        }
        Ok(Outcome::Done)
    }

    fn choose<'a>(&self, capture: &'a Capture) -> anyhow::Result<&'a Trace> {
        let all: Vec<_> = capture.runs().iter().flat_map(Run::traces).collect();
        let file = self.file.display();
        match capture.faults() {
            [fault, ..] if all.is_empty() => return Err(fault.clone().into()),
            [] if all.is_empty() => bail!("{file}: it has no tokens; only .att and .rgp files do"),
            faults => faults.iter().for_each(output::warning),
        }
        let chosen = all.iter().filter(|trace| self.engine.is_none_or(|one| one == trace.engine()));
        if let [trace] = Vec::from_iter(chosen)[..] {
            return Ok(trace);
        }
        let mut engines: Vec<_> = all.iter().map(|trace| trace.engine()).collect();
        engines.sort_unstable();
        engines.dedup();
        let advice = "name one file, or choose with --engine";
        Err(Usage(format!("{file} holds traces of engines {engines:?}; {advice}")).into())
    }
}

impl Listed<'_> {
    fn uncapped(&self) -> impl Iterator<Item = Token> {
        self.tokens.clone().map_while(Result::ok).skip_while(|token| token.offset < self.from)
    }

    fn iter(&self) -> impl Iterator<Item = Token> {
        self.uncapped().take(self.top)
    }
}

impl Serialize for Listed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().map(|token| TokenJson {
            byte_offset: token.offset,
            bit_offset: token.bit,
            size_bits: token.bits,
            time_cycles: token.time,
            name: token.name,
            fields: token,
        }))
    }
}

fn fields<S: Serializer>(token: &Token, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(token.fields())
}

fn write(listed: &Listed<'_>, generation: Generation, truncated: bool) -> io::Result<()> {
    let mut out = output::stdout();
    writeln!(out, "{FAINT}      byte          time  {generation} token{FAINT:#}")?;
    for token in listed.iter() {
        let half = if token.bit == 0 { "" } else { ".5" };
        write!(out, "{:>10}{half:2}{:>12}  {}", token.offset, token.time, token.name)?;
        for (name, value) in token.fields() {
            match value {
                0..256 => write!(out, " {name}={value}")?,
                _ => write!(out, " {name}={value:#x}")?,
            }
        }
        writeln!(out)?;
    }
    if truncated {
        writeln!(out, "{FAINT}More with --top.{FAINT:#}")?;
    }
    out.flush()
}
