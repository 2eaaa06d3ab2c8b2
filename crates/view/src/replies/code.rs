//! The listing, without its costs.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_analysis::Loop;
use wavesight_query::{OpenDispatch, layout, report};
use wavesight_sqtt::Pc;

use crate::viewer::Dispatch;

/// Every instruction of each function that ran, by address, in columns of equal length.
#[derive(Default, Serialize, JsonSchema)]
pub struct Code<'s> {
    code_object: Vec<u64>,
    address: Vec<u64>,
    text: Vec<&'s str>,
    executed: Vec<bool>,
    /// What it mostly was. It is null if the instruction left no entry in the trace.
    kind: Vec<Option<u8>>,
    /// The row that it branches to.
    target: Vec<Option<usize>>,
    /// Its innermost frame and loop, as indexes into `frames` and `loops`.
    frame: Vec<Option<usize>>,
    r#loop: Vec<Option<usize>>,
    functions: Vec<Function>,
    /// The costliest is first, and is the main loop.
    loops: Vec<CodeLoop<'s>>,
    frames: Vec<Frame<'s>>,
    files: &'s [String],
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct Function {
    row: usize,
    name: String,
}

#[derive(Serialize, JsonSchema)]
struct CodeLoop<'s> {
    header_row: usize,
    first_row: usize,
    last_row: usize,
    parent: Option<usize>,
    report: &'s Loop,
    /// Its figures in the whole dispatch, in words.
    summary: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, JsonSchema)]
struct Frame<'s> {
    function: Option<&'s str>,
    file: usize,
    line: u32,
    /// The frame that this one is inlined into.
    caller: Option<usize>,
}

pub fn code<'s>(dispatch: &'s Dispatch<'_, '_>) -> Code<'s> {
    let (open, files) = (dispatch.open(), dispatch.files());
    let mut code = Code { files: &files.names, loops: loops(open), ..Code::default() };
    let costs = open.by_listing_row(&open.figures().profile);
    code.kind = costs.iter().map(|cost| Some(cost.as_ref()?.state? as u8)).collect();
    let mut known_frames = HashMap::new();
    for (index, row) in open.listing.rows.iter().enumerate() {
        let (pc, place) = (row.instruction.pc, row.instruction.place);
        code.code_object.push(place.code_object);
        code.address.push(place.address);
        code.text.push(&row.instruction.text);
        code.executed.push(row.executed_with.is_some());
        code.target.push(row.displacement.and_then(|by| {
            open.listing.index_of(Pc { address: pc.address.wrapping_add_signed(by), ..pc })
        }));
        code.frame.push(row.instruction.source.iter().rev().fold(None, |caller, source| {
            let (function, file) = (source.function.as_deref(), files.index(&source.file));
            let frame = Frame { function, file, line: source.line, caller };
            Some(*known_frames.entry(frame).or_insert_with(|| {
                code.frames.push(frame);
                code.frames.len() - 1
            }))
        }));
        for &one in &row.loops {
            let CodeLoop { first_row, last_row, .. } = &mut code.loops[one];
            (*first_row, *last_row) = (index.min(*first_row), index.max(*last_row));
        }
        code.r#loop.push(row.loops.last().copied());
        let name =
            row.starts_function.as_deref().map(|name| layout::kernel_name(name, layout::WIDTH));
        code.functions.extend(name.map(|name| Function { row: index, name }));
    }
    code
}

/// Each loop, as yet with only its header.
fn loops<'s>(open: &'s OpenDispatch<'_>) -> Vec<CodeLoop<'s>> {
    let mut reports = Vec::from_iter(&open.figures().profile.loops);
    reports.sort_by_key(|report| report.id);
    let loops = open.model().program.loops().iter().zip(reports).map(|(one, report)| {
        let header_row = open.listing.index_of(one.header.pc).unwrap_or_default();
        let parent = one.nest.iter().nth_back(1).copied();
        let summary = format!("{}, {}", layout::share(report.share), report::loop_summary(report));
        CodeLoop {
            header_row,
            first_row: header_row,
            last_row: header_row,
            parent,
            report,
            summary,
        }
    });
    loops.collect()
}
