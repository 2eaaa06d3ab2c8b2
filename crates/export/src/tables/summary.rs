//! The tables that sum up a run: `dispatches`, `waits`, `loops` and `code`.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::RecordBatch;
use wavesight_analysis::{DispatchAnalysis, Profile, RunAnalysis, words};
use wavesight_capture::Sources;
use wavesight_model::Filter;
use wavesight_sqtt::{CodeObjectId, Pc};

use super::column::{BATCH_ROWS, BATCH_TEXT_BYTES};
use super::identity::Identified;
use super::schema::{Code, Dispatches, Loops, Waits};
use super::{SCHEMA_VERSION, Table};
use crate::stats_csv::Stats;

/// The tables that [`of_dispatches`] fills.
pub const OF_DISPATCHES: [Table; 3] = [Table::Dispatches, Table::Waits, Table::Loops];

/// The rows of `table` for the `parts` that `filter` takes of the dispatches of `analysis`.
pub fn of_dispatches(
    table: Table,
    run: &Identified<'_>,
    analysis: &RunAnalysis,
    filter: &Filter<'_>,
    parts: &[Arc<DispatchAnalysis>],
) -> Option<RecordBatch> {
    match table {
        Table::Waits => run.batch(waits(run, parts)),
        Table::Loops => run.batch(loops(run, analysis, parts)),
        _ => run.batch(dispatches(run, analysis, filter, parts)),
    }
}

/// A dispatch that ran no instruction within the scope has a row too, since its waves refer to it.
fn dispatches(
    run: &Identified<'_>,
    analysis: &RunAnalysis,
    filter: &Filter<'_>,
    parts: &[Arc<DispatchAnalysis>],
) -> Dispatches {
    let (mut rows, no_costs) = (Dispatches::default(), Profile::default());
    let profiles = BTreeMap::from_iter(parts.iter().map(|part| (part.summary.key, &part.profile)));
    let scope = filter.scope.describe(words::number);
    for whole in analysis.dispatches.iter().filter(|one| filter.get(one.summary.key).is_some()) {
        let summary = &whole.summary;
        let costs = profiles.get(&summary.key).copied().unwrap_or(&no_costs);
        let occupancy = whole.occupancy.as_ref();
        let (main_loop, needs) = (costs.main_loop(), occupancy.map(|one| one.resources));
        let periods = main_loop.map(|one| one.period_cycles);
        let needs = needs.unwrap_or_default();
        rows.dispatch_id.push(run.dispatch_id(summary.key));
        rows.dispatch.push(summary.number.clone());
        rows.process.push(run.run.prefix().into());
        rows.kernel.push(summary.kernel.clone());
        rows.target.push(summary.target.clone());
        rows.sound.push(analysis.health.sound);
        rows.waves.push(summary.waves() as i64);
        rows.measured_waves.push(costs.measured_waves as i64);
        rows.launched_waves.push(summary.launched_waves as i64);
        rows.instructions.push(summary.instructions as i64);
        rows.unplaced_instructions.push(summary.unplaced_instructions as i64);
        rows.wave_cycles.push(costs.wave_cycles as i64);
        rows.mean_wave_cycles.push(
            (costs.measured_waves > 0)
                .then(|| costs.wave_cycles as f64 / costs.measured_waves as f64),
        );
        rows.span_cycles.push(occupancy.map(|one| one.span_cycles as i64));
        rows.mean_waves_per_simd.push(occupancy.map(|one| one.mean_waves_per_simd));
        rows.matrix_utilisation.push(costs.matrix.as_ref().map(|pipe| pipe.utilisation));
        rows.main_loop_share.push(main_loop.map(|one| one.share));
        rows.main_loop_period_cycles.push(periods.filter(|it| it.count > 0).map(|it| it.median));
        rows.workgroup_size.push(needs.workgroup_size.map(i64::from));
        rows.vgprs.push(needs.vgprs.map(i64::from));
        rows.sgprs.push(needs.sgprs.map(i64::from));
        rows.lds_bytes.push(needs.lds_bytes.map(i64::from));
        rows.scratch_bytes.push(needs.scratch_bytes.map(i64::from));
        rows.schema_version.push(SCHEMA_VERSION);
        rows.scope.push(scope.clone());
        let (time, shares, work) = (summary.time(), whole.bound.shares, whole.work.as_ref());
        rows.time_cycles.push(time.cycles.map(|cycles| cycles as i64));
        rows.time_microseconds.push(time.microseconds);
        rows.bound.push(whole.bound.kind.name().into());
        rows.matrix_share.push(shares.map(|it| it.matrix));
        rows.valu_share.push(shares.map(|it| it.valu));
        rows.lds_share.push(shares.map(|it| it.lds));
        rows.l1_share.push(shares.map(|it| it.l1));
        rows.full_share.push(shares.map(|it| it.full));
        rows.flight_share.push(shares.map(|it| it.flight));
        rows.idle_share.push(shares.map(|it| it.idle));
        rows.matrix_flops_per_wave.push(work.map(|it| it.matrix_flops_per_wave));
        rows.requested_bytes_per_wave.push(work.map(|it| it.requested_bytes_per_wave));
        rows.rounds.push(whole.structure.rounds.clone());
        rows.wave_classes.push(whole.structure.wave_classes.clone());
    }
    rows
}

fn waits(run: &Identified<'_>, parts: &[Arc<DispatchAnalysis>]) -> Waits {
    let mut rows = Waits::default();
    for (id, part) in parts.iter().map(|part| (run.dispatch_id(part.summary.key), part)) {
        for link in &part.profile.waits {
            rows.dispatch_id.push(id);
            rows.code_object.push(link.wait.pc.code_object.0 as i64);
            rows.address.push(link.wait.pc.address as i64);
            rows.load_code_object.push(link.load.pc.code_object.0 as i64);
            rows.load_address.push(link.load.pc.address as i64);
            rows.memory.push(format!("{:?}", link.memory).to_lowercase());
            rows.cycles.push(link.cycles as i64);
            rows.ledger_cycles.push(link.ledger_cycles as i64);
            rows.hits.push(link.hits as i64);
            rows.waited_hits.push(link.waited_hits as i64);
            rows.shared_hits.push(link.shared_hits as i64);
            rows.median_distance_cycles.push(link.median_distance_cycles);
            rows.from_earlier_iteration.push(link.from_earlier_iteration);
        }
    }
    rows
}

fn loops(run: &Identified<'_>, analysis: &RunAnalysis, parts: &[Arc<DispatchAnalysis>]) -> Loops {
    let mut rows = Loops::default();
    for part in parts {
        let Some(dispatch) = analysis.model.dispatch(part.summary.key) else { continue };
        let (id, natural) = (run.dispatch_id(dispatch.key), dispatch.program.loops());
        for one in &part.profile.loops {
            let own = &natural[one.id];
            let periods = Some(one.period_cycles).filter(|it| it.count > 0);
            rows.dispatch_id.push(id);
            rows.code_object.push(one.code_object as i64);
            rows.header.push(own.header.pc.address as i64);
            rows.parent
                .push(own.nest.iter().nth_back(1).map(|&id| natural[id].header.pc.address as i64));
            rows.depth.push(one.depth as i32);
            rows.is_main.push(one.is_main);
            rows.file.push(one.source.first().map(|frame| frame.file.clone()));
            rows.line
                .push(one.source.first().map(|frame| frame.line.into()).filter(|&line| line > 0));
            rows.waves.push(one.waves as i64);
            rows.iterations.push(one.iterations as i64);
            rows.instructions.push(one.instructions as i64);
            rows.cycles.push(one.cycles as i64);
            rows.mean_period_cycles.push(periods.map(|it| it.mean));
            rows.median_period_cycles.push(periods.map(|it| it.median));
            rows.p95_period_cycles.push(periods.map(|it| it.p95 as i64));
            rows.pipe_utilisation.push(one.pipe_utilisation);
        }
    }
    rows
}

pub fn code<'a>(
    run: &Identified<'a>,
    stats: &Stats<'_>,
    sources: &mut Sources<'a>,
) -> Vec<RecordBatch> {
    let (code, is_timed) = (run.run.code(), !stats.lacks_stall_and_idle());
    let (mut batches, mut rows, mut text_bytes) = (Vec::new(), Code::default(), 0);
    let (mut function, mut name) = (None, None);
    for (pc, totals) in stats.rows() {
        let within = code.function(pc);
        if within != function {
            name = within.as_ref().map(|one| wavesight_codeobj::demangle(&one.symbol).into_owned());
            function = within;
        }
        let frame = sources.frames(code, pc).into_iter().next();
        let (text, source) = (code.text(pc), sources.column(code, pc));
        text_bytes +=
            source.len() + [&name, &text].into_iter().flatten().map(String::len).sum::<usize>();
        rows.code_object.push(pc.code_object.0 as i64);
        rows.address.push(pc.address as i64);
        rows.elf_address.push(elf_address(code, pc).map(|address| address as i64));
        rows.function.push(name.clone());
        rows.instruction.push(text);
        rows.line.push(frame.as_ref().map(|one| one.line.into()).filter(|&line| line > 0));
        rows.file.push(frame.map(|one| one.file));
        rows.source.push(Some(source).filter(|source| !source.is_empty()));
        rows.hits.push(totals.hits as i64);
        rows.latency_cycles.push(totals.latency as i64);
        rows.stall_cycles.push((is_timed && !stats.lacks_stall()).then_some(totals.stall as i64));
        rows.idle_cycles.push(is_timed.then_some(totals.idle as i64));
        if rows.address.len() == BATCH_ROWS || text_bytes > BATCH_TEXT_BYTES {
            batches.extend(run.batch(std::mem::take(&mut rows)));
            text_bytes = 0;
        }
    }
    batches.extend(run.batch(rows));
    batches
}

fn elf_address(code: &wavesight_capture::Code, pc: Pc) -> Option<u64> {
    if pc.code_object == CodeObjectId::NONE { code.elf_address(pc) } else { Some(pc.address) }
}
