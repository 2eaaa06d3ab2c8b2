//! The listing for programs to read.

use std::borrow::Cow;

use serde::Serialize;
use wavesight_codeobj::Resources;

use super::listing::Listing;
use crate::commands::symbolize::JsonFrame;
use crate::output;

#[derive(Serialize)]
struct Document<'a> {
    code_objects: Vec<Object<'a>>,
}

#[derive(Serialize)]
struct Object<'a> {
    number: usize,
    name: &'a str,
    target: Cow<'a, str>,
    relocatable: bool,
    functions: Vec<Function<'a>>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: Option<Cow<'a, str>>,
    symbol: Option<&'a str>,
    address: u64,
    size_bytes: u64,
    kernel: Option<Kernel<'a>>,
    instructions: Vec<Instruction>,
}

#[derive(Serialize)]
struct Kernel<'a> {
    entry_address: u64,
    resources: &'a Resources,
}

#[derive(Serialize)]
struct Instruction {
    address: u64,
    size_bytes: usize,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    branch_target: Option<u64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    rejected: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    frames: Option<Vec<JsonFrame>>,
}

pub fn print(listings: &[Listing<'_>]) -> anyhow::Result<()> {
    let code_objects = listings.iter().map(object).collect::<Result<_, _>>()?;
    Ok(output::json(&Document { code_objects })?)
}

fn object<'a>(listing: &Listing<'a>) -> anyhow::Result<Object<'a>> {
    let object = listing.object;
    let symbolizer = object.has_line_table().then(|| object.symbolizer());
    let frames = |address| {
        Some(symbolizer.as_ref()?.frames(address).into_iter().map(JsonFrame::from).collect())
    };
    let mut functions = Vec::new();
    for piece in listing.pieces() {
        let instructions = listing.rows(&piece)?.into_iter().map(|row| Instruction {
            address: row.address,
            size_bytes: row.bytes.len(),
            branch_target: row.branch_target,
            rejected: row.rejected,
            frames: frames(row.address),
            text: row.text,
        });
        functions.push(Function {
            name: piece.function.map(|function| function.demangled()),
            symbol: piece.function.map(|function| &*function.name),
            address: piece.address,
            size_bytes: piece.function.map_or(piece.code.len() as u64, |function| function.size),
            kernel: piece
                .kernel
                .map(|it| Kernel { entry_address: it.entry, resources: &it.resources }),
            instructions: instructions.collect(),
        });
    }
    Ok(Object {
        number: listing.number,
        name: object.name(),
        target: object.target_name(),
        relocatable: object.is_relocatable(),
        functions,
    })
}
