//! `wavesight check`.

use std::io::{self, Write};

use wavesight_analysis::check::{Health, WaveRow};
use wavesight_query::columns::{Align, Columns};
use wavesight_query::{FrontEnd, Query, health};

use crate::exit::Outcome;
use crate::input::Input;
use crate::output::{self, Escaped, HEADING};
use crate::progress;

#[derive(clap::Args)]
pub struct Args {
    /// How many diagnostics to print
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    /// Also list every traced wave with its status
    #[arg(long)]
    waves: bool,
    /// Print JSON, with all diagnostics
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let (capture, scope) = (self.input.open()?, self.input.scope());
        let query = Query::new(&capture, scope.clone());
        let checked = progress::show(&capture, &scope, || query.check(self.waves))?;
        let printed = if self.json {
            output::json(&checked)
        } else {
            self.print(&checked.health, checked.waves.as_deref().unwrap_or_default())
        };
        match printed {
            // The verdict stands even if `head` has stopped reading.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(if checked.health.sound { Outcome::Done } else { Outcome::Verdict }),
        }
    }

    fn print(&self, health: &Health, waves: &[WaveRow]) -> io::Result<()> {
        let mut out = output::stdout();
        health::write(&mut out, health, self.top, FrontEnd::CommandLine)?;
        for same_trace in
            waves.chunk_by(|one, next| (&one.file, one.engine) == (&next.file, next.engine))
        {
            let WaveRow { file, engine, .. } = &same_trace[0];
            writeln!(out, "\n{HEADING}{}, engine {engine}{HEADING:#}", Escaped(file))?;
            let titles =
                ["dispatch", "wave", "byte", "CU", "SIMD", "slot", "begin", "end", "instructions"];
            let columns = titles.map(|title| (title, Align::Right));
            let mut table =
                Columns::new(&[&columns[..], &[("status", Align::Left)]].concat()).wide(true);
            for wave in same_trace {
                table.row([
                    wave.dispatch.clone(),
                    wave.wave_number.map(|number| number.to_string()).unwrap_or_default(),
                    wave.byte_offset.to_string(),
                    wave.id.cu.to_string(),
                    wave.id.simd.to_string(),
                    wave.id.slot.to_string(),
                    wave.id.begin_cycle.to_string(),
                    wave.end_cycle.to_string(),
                    wave.instructions.to_string(),
                    wave.status.to_string(),
                ]);
            }
            table.write(&mut out)?;
        }
        out.flush()
    }
}
