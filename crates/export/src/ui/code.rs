//! `code.json`: the listing with its totals.

use std::collections::{BTreeMap, HashMap};

use wavesight_capture::ui_format::{
    CODE_FILE, CODE_HEADER, CodeExtras, CodeFile, CodeRow, KernelExtras, OriginExtras, VERSION,
};
use wavesight_capture::{Code, CompiledFile, SourceFrame, Sources, Totals};

use super::listing::{CodeLine, Listing};
use super::{json, markers};
use crate::Error;
use crate::outputs::Folder;
use crate::stats_csv::{self, Stats};

/// Writes the file, and gives the source files that it names.
pub(super) fn write<'a>(
    folder: &Folder<'_>,
    listing: &Listing,
    stats: &Stats<'_>,
    code: &'a Code,
    sources: &mut Sources<'a>,
) -> Result<BTreeMap<String, CompiledFile>, Error> {
    let mut files = BTreeMap::new();
    let wavesight = extras(listing, stats, code, sources, &mut files);
    let rows = listing.rows.iter().map(|&CodeLine { line, pc, ref symbol }| {
        let (text, source) = match symbol {
            Some(symbol) => stats_csv::header(symbol),
            None => (code.text(pc).unwrap_or_default(), sources.column(code, pc)),
        };
        let executed = stats.executed().get(&pc).filter(|_| symbol.is_none());
        let Totals { hits, latency, stall, idle } = executed.copied().unwrap_or_default();
        CodeRow {
            text,
            kind: 0.into(),
            number: Some(line.into()),
            source: Some(source),
            code_object: pc.code_object.0,
            address: pc.address,
            hits,
            latency,
            stall: Some(stall),
            idle,
        }
    });
    let markers = markers::tables(listing, code);
    let file = CodeFile {
        code: json::lazy(rows),
        header: CODE_HEADER,
        sqtt_funcmap: markers.names,
        sqtt_funcmap_layout: markers.layouts,
        sqtt_funcmap_payloads: markers.payloads,
        version: VERSION,
        wavesight,
    };
    folder.stage(CODE_FILE, |out| json::value(out, &file))?;
    Ok(files)
}

/// What the code objects say beyond the listing. It adds the source files that they name to `files`.
fn extras<'a>(
    listing: &Listing,
    stats: &Stats<'_>,
    code: &'a Code,
    sources: &mut Sources<'a>,
    files: &mut BTreeMap<String, CompiledFile>,
) -> CodeExtras {
    let mut stacks = Vec::new();
    let mut strings = Vec::new();
    let mut indexes = HashMap::new();
    let mut index = |string: String| {
        *indexes.entry(string).or_insert_with_key(|string| {
            strings.push(string.clone());
            strings.len() - 1
        })
    };
    // For the start of each function and kernel, the MD5 of the source files of the code after it.
    let mut checksums = BTreeMap::from_iter(listing.starts().map(|pc| (pc, BTreeMap::new())));
    for &CodeLine { line, pc, .. } in listing.rows.iter().filter(|row| row.symbol.is_none()) {
        let frames = sources.frames(code, pc);
        sources.add_files(code, pc, &frames, files);
        if let Some((_, of_function)) = checksums.range_mut(..=pc).next_back() {
            of_function.extend(frames.iter().filter_map(|SourceFrame { file, .. }| {
                sources.checksum(code, pc, file).map(|checksum| (file.clone(), checksum))
            }));
        }
        if stats.executed().contains_key(&pc) && !frames.is_empty() {
            let frames = frames.into_iter().map(|SourceFrame { file, line, function, .. }| {
                (index(file), line, function.map(&mut index))
            });
            stacks.push((line.into(), frames.collect()));
        }
    }
    let kernels = listing.kernels.iter().zip(0..).filter(|(it, _)| code.origin(it.0).is_ok());
    let kernels = kernels.map(|(&(entry, _), id)| KernelExtras {
        address: entry.address,
        code_object: entry.code_object.0,
        id,
        name: code.kernel_name(entry),
        resources: code.resources(entry),
        symbol: code.function(entry).map(|function| function.symbol),
    });
    let origins = checksums.into_iter().filter_map(|(pc, source_md5)| {
        Some(OriginExtras {
            address: pc.address,
            code_object: pc.code_object.0,
            elf_address: code.elf_address(pc)?,
            source_md5,
            target: code.target_name(pc)?,
        })
    });
    CodeExtras { kernels: kernels.collect(), origins: origins.collect(), stacks, strings }
}
