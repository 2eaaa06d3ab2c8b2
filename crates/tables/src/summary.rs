//! The tables that sum up a whole run: `dispatches` and `code`.

use arrow_array::RecordBatch;
use wavesight_analysis::check::Health;
use wavesight_analysis::{DispatchReport, ReportOptions};
use wavesight_capture::{Selection, Sources};
use wavesight_export::stats_csv::Stats;
use wavesight_sqtt::{CodeObjectId, Pc};

use crate::SCHEMA_VERSION;
use crate::column::BATCH_ROWS;
use crate::identity::Identified;
use crate::schema::{Code, Dispatches};

/// A run's rows and the verdict on it; `None` if it ran no selected dispatch.
pub type Summary = Option<(Vec<RecordBatch>, Health)>;

pub fn dispatches(run: &Identified<'_>, selection: &Selection) -> Summary {
    let mut options = ReportOptions::default();
    (options.top, options.hidden_latency) = (1, Some(false));
    let (reports, health) = DispatchReport::of_run(run.run, selection, &options)?;
    let mut rows = Dispatches::default();
    for report in reports {
        let (costs, occupancy) = (&report.costs, report.occupancy.as_ref());
        let (main_loop, needs) = (costs.loops.first(), occupancy.map(|one| one.resources));
        let (periods, needs) = (main_loop.map(|one| one.period_cycles), needs.unwrap_or_default());
        rows.dispatch_id.push(run.dispatch_id(report.key()));
        rows.dispatch.push(report.dispatch);
        rows.process.push(report.process);
        rows.kernel.push(report.kernel);
        rows.target.push(report.target);
        rows.sound.push(health.sound);
        rows.waves.push(report.waves as i64);
        rows.measured_waves.push(costs.measured_waves as i64);
        rows.launched_waves.push(report.launched_waves as i64);
        rows.instructions.push(report.instructions as i64);
        rows.unplaced_instructions.push(report.unplaced_instructions as i64);
        rows.wave_cycles.push(costs.wave_cycles as i64);
        rows.mean_wave_cycles.push(costs.mean_wave_cycles());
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
    }
    Some((Vec::from_iter(run.batch(rows)), health))
}

pub fn code<'a>(run: &Identified<'a>, selection: &Selection, sources: &mut Sources<'a>) -> Summary {
    /// Arrow holds 2 GiB of text in a column of a batch, and C++ names can be very long.
    const TEXT_BYTES: usize = 64 << 20;

    let (stats, health) = Stats::of(run.run, selection)?;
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
        if rows.address.len() == BATCH_ROWS || text_bytes > TEXT_BYTES {
            batches.extend(run.batch(std::mem::take(&mut rows)));
            text_bytes = 0;
        }
    }
    batches.extend(run.batch(rows));
    Some((batches, health))
}

fn elf_address(code: &wavesight_capture::Code, pc: Pc) -> Option<u64> {
    if pc.code_object == CodeObjectId::NONE { code.elf_address(pc) } else { Some(pc.address) }
}
