//! `wavesight disasm`: a code object's instructions, labels, source lines and resources.

mod json;
mod listing;
mod resources;
mod text;

use std::io::Write;

use anyhow::bail;
use wavesight_codeobj::Symbol;

use crate::disassembler::DisassemblerArgs;
use crate::exit::Outcome;
use crate::objects::{self, Numbered, ObjectArgs};
use crate::output::{self, Escaped};
use listing::{Listing, Masks};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: ObjectArgs,

    /// Show only the kernel or function with this name, or else those whose name contains it
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,

    /// What to print
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,

    #[command(flatten)]
    disassembler: DisassemblerArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// A listing with labels, source lines and each kernel's resources
    Text,
    /// Hex address, size and text of every instruction, with LLVM's default operands
    Tsv,
    /// Functions with their resources, instructions and inline stacks
    Json,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let format = if self.json { Format::Json } else { self.format };
        let mut objects = self.input.open()?;
        let filter = self.filter(&objects)?;
        if self.kernel.is_some() {
            objects.retain(|it| it.object.functions().iter().any(|found| filter.allows(found)));
        }
        if format == Format::Tsv {
            objects = vec![self.input.single(objects)?];
        }

        let external = self.disassembler.start()?;
        let masks = if format == Format::Tsv { Masks::LlvmDefault } else { Masks::OfKernel };
        let (mut listings, mut unreadable) = (Vec::new(), Vec::new());
        for object in &objects {
            match Listing::new(object, external.as_ref(), masks, filter) {
                Ok(listing) => listings.push(listing),
                Err(error) => unreadable.push(error),
            }
        }
        let fatal = if listings.is_empty() { unreadable.pop() } else { None };
        unreadable.iter().for_each(output::warning);
        fatal.map_or(Ok(()), Err)?;

        match format {
            Format::Text => text::print(&listings)?,
            Format::Tsv => listings.iter().try_for_each(print_tsv)?,
            Format::Json => json::print(&listings)?,
        }
        objects.iter().try_for_each(|one| one.object.require_unchanged())?;
        listings.iter().for_each(Listing::print_warnings);
        Ok(Outcome::Done)
    }

    /// The strictest reading of `--kernel` that finds something.
    fn filter(&self, objects: &[Numbered]) -> anyhow::Result<Filter<'_>> {
        let Some(name) = &self.kernel else { return Ok(Filter::Everything) };
        let functions = || objects.iter().flat_map(|it| it.object.functions());
        for filter in [Filter::Named(name), Filter::Containing(name)] {
            if functions().any(|function| filter.allows(function)) {
                return Ok(filter);
            }
        }
        let mut names: Vec<_> = functions().map(|it| it.demangled().into_owned()).collect();
        names.sort();
        names.dedup();
        let has = if names.is_empty() { "no symbols" } else { "these:" };
        let file = self.input.file.display();
        bail!("{file}: no kernel's name contains {name:?}; it has {has}{}", objects::list(names))
    }
}

#[derive(Clone, Copy)]
enum Filter<'a> {
    Everything,
    /// The symbol, or the demangled name with or without its parameters.
    Named(&'a str),
    Containing(&'a str),
}

impl Filter<'_> {
    fn allows(self, function: &Symbol) -> bool {
        match self {
            Self::Everything => true,
            Self::Named(name) => {
                let demangled = function.demangled();
                let rest = demangled.strip_prefix(name);
                function.name == name || rest.is_some_and(|it| it.is_empty() || it.starts_with('('))
            }
            Self::Containing(part) => {
                function.name.contains(part) || function.demangled().contains(part)
            }
        }
    }
}

fn print_tsv(listing: &Listing<'_>) -> anyhow::Result<()> {
    let mut out = output::stdout();
    for piece in listing.pieces() {
        for row in listing.rows(&piece)? {
            writeln!(out, "{:x}\t{}\t{}", row.address, row.bytes.len(), Escaped(&row.text))?;
        }
    }
    Ok(out.flush()?)
}
