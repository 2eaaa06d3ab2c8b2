//! `code.json`: the listing with its totals.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use serde_json::json;
use wavesight_capture::{Code, CompiledFile, SourceFrame, Sources, Totals};
use wavesight_codeobj::Checksum;
use wavesight_sqtt::Pc;

use super::json::{self, List};
use super::listing::{Listing, Row};
use super::{VERSION, markers};
use crate::Error;
use crate::outputs::Folder;
use crate::stats_csv::{self, Stats};

const TITLES: &str = "ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle";

/// Writes the file, and gives the source files that it names.
pub(super) fn write<'a>(
    folder: &Folder<'_>,
    listing: &Listing,
    stats: &Stats<'_>,
    code: &'a Code,
    sources: &mut Sources<'a>,
) -> Result<BTreeMap<String, CompiledFile>, Error> {
    let (mut stacks, mut files) = (Stacks::default(), BTreeMap::new());
    let mut checksums = Checksums::from_iter(listing.starts().map(|pc| (pc, BTreeMap::new())));
    folder.stage("code.json", |out| {
        out.write_all(br#"{"code":"#)?;
        let mut list = List::default();
        for &Row { line, pc, ref symbol } in &listing.rows {
            let executed = stats.executed().get(&pc).filter(|_| symbol.is_none());
            let (text, source) = match symbol {
                Some(symbol) => stats_csv::header(symbol),
                None => (code.text(pc).unwrap_or_default(), sources.column(code, pc)),
            };
            if symbol.is_none() {
                let frames = sources.frames(code, pc);
                sources.add_files(code, pc, &frames, &mut files);
                if let Some((_, of_function)) = checksums.range_mut(..=pc).next_back() {
                    of_function.extend(frames.iter().filter_map(|SourceFrame { file, .. }| {
                        sources.checksum(code, pc, file).map(|checksum| (file.clone(), checksum))
                    }));
                }
                if executed.is_some() {
                    stacks.add(line, frames);
                }
            }
            let Totals { hits, latency, stall, idle } = executed.copied().unwrap_or_default();
            let (id, address) = (pc.code_object.0, pc.address);
            list.value(out, &(text, 0, line, source, id, address, hits, latency, stall, idle))?;
        }
        list.close(out)?;
        write!(out, r#","header":"{TITLES}","#)?;
        markers::write(out, listing, code)?;
        write!(out, r#""version":"{VERSION}","wavesight":"#)?;
        write_extras(out, listing, code, &stacks, &checksums)?;
        out.write_all(b"}")
    })?;
    Ok(files)
}

/// For the start of each function and kernel, the MD5 of the source files of the code after it.
type Checksums = BTreeMap<Pc, BTreeMap<String, Checksum>>;

/// The inline stacks of the executed rows, with the functions that the Source column leaves out.
#[derive(Default)]
struct Stacks {
    /// Names of templates run to kilobytes, so each string is written once.
    strings: Vec<String>,
    indexes: HashMap<String, usize>,
    by_line: Vec<(u32, Vec<Frame>)>,
}

/// File, line and function.
type Frame = (usize, u32, Option<usize>);

impl Stacks {
    fn add(&mut self, line: u32, frames: Vec<SourceFrame>) {
        if !frames.is_empty() {
            let frames = frames.into_iter().map(|SourceFrame { file, line, function, .. }| {
                (self.index(file), line, function.map(|name| self.index(name)))
            });
            let frames = frames.collect();
            self.by_line.push((line, frames));
        }
    }

    fn index(&mut self, string: String) -> usize {
        *self.indexes.entry(string).or_insert_with_key(|string| {
            self.strings.push(string.clone());
            self.strings.len() - 1
        })
    }
}

fn write_extras(
    out: &mut dyn Write,
    listing: &Listing,
    code: &Code,
    stacks: &Stacks,
    checksums: &Checksums,
) -> io::Result<()> {
    let kernels = listing.kernels.iter().enumerate().filter(|(_, it)| code.origin(it.0).is_ok());
    let kernels = kernels.map(|(id, &(entry, _))| {
        json!({
            "address": entry.address,
            "code_object": entry.code_object.0,
            "id": id,
            "name": code.kernel_name(entry),
            "resources": code.resources(entry),
            "symbol": code.function(entry).map(|function| function.symbol),
        })
    });
    let origins = checksums.iter().filter_map(|(&pc, source_md5)| {
        Some(json!({
            "address": pc.address,
            "code_object": pc.code_object.0,
            "elf_address": code.elf_address(pc)?,
            "source_md5": source_md5,
            "target": code.target_name(pc)?,
        }))
    });
    let (kernels, origins) = (json!(Vec::from_iter(kernels)), json!(Vec::from_iter(origins)));
    write!(out, r#"{{"kernels":{kernels},"origins":{origins},"stacks":"#)?;
    json::value(out, &stacks.by_line)?;
    write!(out, r#","strings":{}}}"#, json!(stacks.strings))
}
