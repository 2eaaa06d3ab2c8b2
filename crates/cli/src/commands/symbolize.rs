//! `wavesight symbolize`: addresses to functions and source lines.

use std::io::{self, Write};

use serde::Serialize;
use wavesight_codeobj::{CodeObject, Frame, Symbolizer};

use crate::exit::Outcome;
use crate::objects::ObjectArgs;
use crate::output::{self, Escaped};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: ObjectArgs,

    /// ELF addresses, in hex after 0x or else in decimal
    #[arg(required = true, value_name = "ADDRESS", value_parser = parse_address)]
    addresses: Vec<u64>,

    /// The addresses are those of variables, not of instructions
    #[arg(long)]
    data: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn parse_address(text: &str) -> Result<u64, &'static str> {
    match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => text.parse(),
    }
    .map_err(|_| "write a 64-bit number, in hex as 0x1a00 or in decimal as 6656")
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let object = self.input.single(self.input.open()?)?.object;
        let symbolizer = object.symbolizer();
        if self.json {
            self.print_json(&object, &symbolizer)?;
        } else {
            self.print_text(&symbolizer)?;
        }
        object.require_unchanged()?;
        object.warnings().iter().for_each(output::warning);
        if !self.data {
            self.explain_gaps(&object);
        }
        Ok(Outcome::Done)
    }

    /// The format of comgr's symbolizer and `llvm-symbolizer --pretty-print`.
    fn print_text(&self, symbolizer: &Symbolizer<'_>) -> io::Result<()> {
        let mut out = output::stdout();
        for &address in &self.addresses {
            let describe =
                if self.data { Symbolizer::describe_data } else { Symbolizer::describe_code };
            for line in describe(symbolizer, address) {
                writeln!(out, "{}", Escaped(line))?;
            }
        }
        out.flush()
    }

    fn print_json(&self, object: &CodeObject, symbolizer: &Symbolizer<'_>) -> io::Result<()> {
        let answer = |&address: &u64| {
            if !self.data {
                let frames = symbolizer.frames(address).into_iter().map(JsonFrame::from).collect();
                return Answer::Code { address, frames };
            }
            let symbol = symbolizer.data_symbol(address).map(|symbol| {
                let declaration = symbolizer.declaration(symbol);
                JsonSymbol {
                    name: symbol.demangled().into_owned(),
                    address: symbol.address,
                    size_bytes: symbol.size,
                    line: declaration.as_ref().map(|place| place.line),
                    file: declaration.map(|place| place.file),
                }
            });
            Answer::Data { address, symbol }
        };
        output::json(&Answers {
            code_object: object.name(),
            target: &object.target_name(),
            addresses: self.addresses.iter().map(answer).collect(),
        })
    }

    /// Says why an answer is full of question marks.
    fn explain_gaps(&self, object: &CodeObject) {
        let name = object.name();
        if let Some(outside) = self.addresses.iter().find(|&&at| object.code_at(at).is_none()) {
            let code = object.code_sections().map(|it| (it.address, it.bytes.len() as u64));
            let span = code.map(|(start, size)| start..start + size).reduce(|a, b| a.start..b.end);
            output::warning(match span {
                Some(span) => {
                    format!("{name}: {outside:#x} is outside the code, which is at {span:#x?}")
                }
                None => format!("{name}: it has no code"),
            });
        } else if !object.has_line_table() {
            let remedy = "compile with -g or -gline-tables-only";
            output::warning(format_args!("{name}: it has no line table; {remedy}"));
        }
    }
}

#[derive(Serialize)]
struct Answers<'a> {
    code_object: &'a str,
    target: &'a str,
    addresses: Vec<Answer>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Code { address: u64, frames: Vec<JsonFrame> },
    Data { address: u64, symbol: Option<JsonSymbol> },
}

#[derive(Serialize)]
struct JsonSymbol {
    name: String,
    address: u64,
    size_bytes: u64,
    file: Option<String>,
    line: Option<u32>,
}

#[derive(Serialize)]
pub struct JsonFrame {
    function: Option<String>,
    file: Option<String>,
    line: Option<u32>,
    column: Option<u32>,
    approximate: bool,
}

impl From<Frame> for JsonFrame {
    fn from(frame: Frame) -> Self {
        Self {
            function: frame.function,
            line: frame.location.as_ref().map(|location| location.line),
            column: frame.location.as_ref().map(|location| location.column),
            file: frame.location.map(|location| location.file),
            approximate: frame.approximate,
        }
    }
}
