//! `wavesight completions` and `wavesight man`, which both follow from the options' definitions.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use wavesight_export::Outputs;

use crate::exit::{Outcome, Usage};
use crate::{Cli, input, output, progress};

#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell that the script is for
    shell: Shell,
}

#[derive(clap::Args)]
pub struct ManArgs {
    /// Print the page of this command, not the main one
    #[arg(conflicts_with = "output")]
    command: Option<String>,
    /// Write all pages into this folder, such as ~/.local/share/man/man1
    #[arg(short, long, value_name = "DIR", value_parser = input::output_path())]
    output: Option<PathBuf>,
    /// Replace files that exist
    #[arg(long, requires = "output")]
    force: bool,
}

impl CompletionsArgs {
    pub fn run(self) -> anyhow::Result<Outcome> {
        // The generator offers hidden commands too, and panics at a closed pipe.
        let all = Cli::command();
        let shown = all.get_subcommands().filter(|one| !one.is_hide_set()).cloned();
        let mut command =
            Command::new("wavesight").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "wavesight", &mut script);
        io::stdout().write_all(&script)?;
        Ok(Outcome::Done)
    }
}

impl ManArgs {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let mut main = Cli::command().disable_help_subcommand(true);
        main.build();
        let commands = || main.get_subcommands().filter(|one| !one.is_hide_set());
        let page = |command: &Command| {
            Man::new(command.clone()).source(concat!("wavesight ", env!("CARGO_PKG_VERSION")))
        };
        let Some(folder) = &self.output else {
            let command = self.command.map_or(Ok(&main), |name| {
                let unknown = Usage(format!("there is no command {name}; see `wavesight help`"));
                commands().find(|one| one.get_name() == name).ok_or(unknown)
            })?;
            page(command).render(&mut io::stdout())?;
            return Ok(Outcome::Done);
        };
        let outputs = progress::guard(Outputs::new(folder, self.force));
        for page in commands().chain([&main]).map(page) {
            outputs.stage(page.get_filename().as_ref(), |file| page.render(file))?;
        }
        output::paths(&outputs.commit()?)?;
        Ok(Outcome::Done)
    }
}
