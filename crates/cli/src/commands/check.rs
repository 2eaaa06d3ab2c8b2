//! `wavesight check`.

use std::io::{self, Write};

use serde::Serialize;
use wavesight_analysis::check::{self, Health, Kind, WaveRow};

use crate::exit::Outcome;
use crate::input::{self, Input};
use crate::output::{self, Escaped, HEADING};
use crate::{findings, progress};

#[derive(clap::Args)]
pub struct Args {
    /// How many findings to print
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    /// Also list every traced wave with its status
    #[arg(long)]
    waves: bool,
    /// Print JSON, with all findings
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    health: &'a Health,
    #[serde(skip_serializing_if = "Option::is_none")]
    waves: Option<&'a [WaveRow]>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let (capture, selection) = (self.input.open()?, self.input.selection());
        let (health, waves) =
            progress::show(&capture, &selection, || check::run(&capture, &selection, self.waves));
        self.input.choices.require_match(&capture, &health)?;
        // What we cannot read, we cannot judge either.
        let beyond_us = |kind| matches!(kind, Kind::Unsupported | Kind::Unreadable | Kind::Packed);
        if health.findings.iter().all(|finding| beyond_us(finding.kind)) {
            input::require_trace(&health)?;
        }
        let printed = if self.json {
            output::json(&Json { health: &health, waves: self.waves.then_some(&waves) })
        } else {
            self.print(&health, &waves)
        };
        match printed {
            // The verdict stands even if `head` has stopped reading.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(if health.sound { Outcome::Done } else { Outcome::Verdict }),
        }
    }

    fn print(&self, health: &Health, waves: &[WaveRow]) -> io::Result<()> {
        let mut out = output::stdout();
        findings::write(&mut out, health, self.top)?;
        for same_trace in
            waves.chunk_by(|one, next| (&one.file, one.engine) == (&next.file, next.engine))
        {
            let WaveRow { file, engine, .. } = &same_trace[0];
            writeln!(out, "\n{HEADING}{}, engine {engine}{HEADING:#}", Escaped(file))?;
            writeln!(
                out,
                "        byte   CU  SIMD  slot         begin           end  instructions  status"
            )?;
            for WaveRow { byte_offset, id, end_cycle, instructions, status, .. } in same_trace {
                writeln!(
                    out,
                    "{byte_offset:>12} {:>4} {:>5} {:>5} {:>13} {end_cycle:>13} {instructions:>13}  {status}",
                    id.cu, id.simd, id.slot, id.begin_cycle
                )?;
            }
        }
        out.flush()
    }
}
