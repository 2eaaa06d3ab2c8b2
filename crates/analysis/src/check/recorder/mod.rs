//! How to record differently, in the terms and within the limits of the tool that made it.
//!
//! A value out of range aborts the user's program, so every number here is held to those limits.

mod buffer;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use wavesight_capture::Format;
use wavesight_sqtt::{CodeObjectId, Generation};

use super::{Action, CheckedRun, Recorder, Remedy, Setting};

/// `--att-target-cu` takes 0 to 15. That also leaves out the second shader array, from 128 on.
const UNITS: u8 = 16;
/// `--att-shader-engine-mask` has 32 bits.
const ENGINES: u32 = 32;
const LARGER_GRID: &str =
    "launch more workgroups, since a grid that fills the GPU reaches every unit";

/// The actions of a remedy. Its words spell each setting from these, so the two cannot disagree.
struct Changes {
    recorder: Recorder,
    actions: Vec<Action>,
}

impl Changes {
    /// Adds `settings` as one action, and spells those that have a value.
    fn add(&mut self, settings: impl IntoIterator<Item = Setting>) -> String {
        let settings = Vec::from_iter(settings);
        let joint = if self.recorder == Recorder::Rocprofv3 { ' ' } else { '=' };
        let spell = |one: &Setting| Some(format!("{}{joint}{}", one.name, one.value.as_ref()?));
        let words = Vec::from_iter(settings.iter().filter_map(spell)).join(" ");
        self.actions.push(Action::Record { recorder: self.recorder, settings });
        words
    }

    fn one_simd(&mut self) -> String {
        self.add([set("--att-simd-select", "0x1")])
    }
}

fn set(name: &'static str, value: impl ToString) -> Setting {
    Setting { name, value: Some(value.to_string()) }
}

fn engine_mask(engines: &[u32]) -> Setting {
    set("--att-shader-engine-mask", format!("{:#x}", mask(engines)))
}

/// What is known of how a run was recorded.
#[derive(Debug)]
pub(super) struct Setup {
    /// The tools that may have made it.
    recorders: &'static [Recorder],
    generation: Generation,
    /// The traced engines, in ascending order; never none.
    engines: Vec<u32>,
    /// The length of the longest trace; 0 if it is not known.
    longest: u64,
}

/// A compute unit, and from gfx10 on one of its SIMDs.
pub(super) type Unit = (u8, Option<u8>);

impl Setup {
    pub fn of(checked: &CheckedRun<'_>) -> Self {
        use Recorder::*;
        let CheckedRun { run, traces, evidence } = *checked;

        let mut entries = evidence.entries.iter().filter(|entry| !entry.is_null()).peekable();
        let recorders: &[_] = match run.format() {
            Format::Rgp => match entries.find_map(|&entry| run.code().object(entry)) {
                Some((object, _)) if object.pipeline_hash().is_some() => &[Mesa],
                Some(_) => &[Tinygrad],
                None => &[Mesa, Tinygrad],
            },
            // Only `rocprofv3` gives code objects ids, though not to all of them.
            Format::Att
                if entries.peek().is_some()
                    && entries.all(|pc| pc.code_object == CodeObjectId::NONE) =>
            {
                &[Rocprofv3, Tinygrad]
            }
            _ => &[Rocprofv3],
        };
        let generation = match traces.iter().find_map(|trace| trace.generation) {
            // A folder that does not say may be from gfx11, whose limits are the tightest.
            Some(Generation::Gfx10) if run.format() == Format::UiOutput => Generation::Gfx11,
            known => known.unwrap_or(Generation::Gfx11),
        };
        let mut engines = Vec::from_iter(traces.iter().map(|trace| trace.engine));
        engines.extend(engines.is_empty().then_some(0));
        engines.sort_unstable();
        let longest = traces.iter().map(|trace| trace.size).max().unwrap_or(0);
        Self { recorders, generation, engines, longest }
    }

    /// A sentence for each tool that may have recorded the run.
    fn for_each_recorder(&self, advice: impl Fn(&mut Changes) -> String) -> Remedy {
        let mut actions = Vec::new();
        let sentence = |&recorder: &Recorder| {
            let name = match recorder {
                Recorder::Rocprofv3 => "rocprofv3",
                Recorder::Mesa => "Mesa",
                Recorder::Tinygrad => "tinygrad",
            };
            let mut changes = Changes { recorder, actions: Vec::new() };
            let advice = advice(&mut changes);
            actions.extend(changes.actions);
            format!("With {name}, {advice}.")
        };
        let words = Vec::from_iter(self.recorders.iter().map(sentence)).join(" ");
        Remedy::new(actions, |_| words.clone())
    }

    /// For a run in which no wave ran on any traced engine.
    pub fn catch_any_wave(&self) -> Remedy {
        self.for_each_recorder(|changes| match changes.recorder {
            Recorder::Rocprofv3 if self.can_add_engines() => {
                format!("add engines to --att-shader-engine-mask, or {LARGER_GRID}")
            }
            // The others trace the starts of waves on every engine.
            _ => "check that the traced part of the program launches a kernel on this GPU".into(),
        })
    }

    /// For a run whose waves missed the traced unit. `busy` has the engine and unit of the others,
    /// and how many they are.
    pub fn catch_waves(&self, busy: &[(u32, Unit, u64)]) -> Remedy {
        self.for_each_recorder(|changes| match changes.recorder {
            Recorder::Rocprofv3 => {
                let Some((cu, simd)) = busiest(busy, |engine, cu| engine < ENGINES && cu < UNITS) else {
                    return format!("--att-target-cu cannot choose any of those units, so {LARGER_GRID}");
                };
                let more = if self.can_add_engines() { "add engines to the mask, or " } else { "" };
                // No engine is left out: the others' shares of the buffer could grow past their limit.
                let unit = [set("--att-target-cu", cu), engine_mask(&self.engines)];
                let flags = changes.add(unit.into_iter().chain(simd.map(|simd| set("--att-simd-select", simd))));
                format!(
                    "record with {flags}. A small grid may land elsewhere next time, so it is surer \
                     to {more}{LARGER_GRID}"
                )
            }
            Recorder::Tinygrad => {
                let simd = busiest(busy, |_, _| true).and_then(|(_, simd)| simd);
                let simd = simd.map(|simd| set("SQTT_SIMD_SEL", simd));
                let variables = changes.add([set("SQTT_LIMIT_SE", 2)].into_iter().chain(simd));
                format!(
                    "which traces unit 0, set {variables} to run the waves there, though \
                     that changes their timing"
                )
            }
            Recorder::Mesa => format!("which chooses the unit itself, {LARGER_GRID}"),
        })
    }

    /// For a run whose waves on the traced unit have no instructions.
    pub fn trace_instructions(&self) -> Remedy {
        self.for_each_recorder(|changes| match changes.recorder {
            Recorder::Rocprofv3 => {
                let detail = Setting { name: "--att-no-detail", value: None };
                let simds =
                    (self.generation == Generation::Gfx9).then(|| set("--att-simd-select", "0xf"));
                let opening = if simds.is_some() { ", and with all SIMDs: " } else { "" };
                let flags = changes.add([detail].into_iter().chain(simds));
                format!("record without --att-no-detail{opening}{flags}")
            }
            Recorder::Tinygrad => {
                format!("set {}, for all engines", changes.add([set("SQTT_ITRACE_SE_MASK", -1)]))
            }
            Recorder::Mesa => {
                format!("set {}", changes.add([set("RADV_THREAD_TRACE_INSTRUCTION_TIMING", true)]))
            }
        })
    }

    /// For a run in which the hardware dropped packets on `engine`.
    pub fn lose_less(&self, engine: u32, has_counters: bool) -> Remedy {
        let is_gfx9 = self.generation == Generation::Gfx9;
        self.for_each_recorder(|changes| {
            let mut ways = Vec::new();
            match changes.recorder {
                Recorder::Rocprofv3 => {
                    if is_gfx9 && has_counters {
                        ways.push("stream no counters, or lengthen their period (--att-perfcounter-ctrl up to 32, --att-activity up to 16)".into());
                    }
                    if self.engines.len() > 1 {
                        ways.push(format!("trace one engine ({})", changes.add(self.one_engine(engine))));
                    }
                    // Later GPUs trace one SIMD anyway, and there the option is its number.
                    ways.extend(is_gfx9.then(|| format!("trace one SIMD ({})", changes.one_simd())));
                }
                Recorder::Tinygrad => {
                    // tinygrad reads its variables as decimal numbers.
                    let variable = changes.add([set("SQTT_ITRACE_SE_MASK", mask(&[engine]))]);
                    ways.push(format!("trace the instructions of one engine ({variable})"));
                }
                Recorder::Mesa if is_gfx9 => {}
                Recorder::Mesa => {
                    let variable = changes.add([set("RADV_THREAD_TRACE_CACHE_COUNTERS", false)]);
                    ways.push(format!("sample no counters ({variable})"));
                }
            }
            ways.push("record again, on a smaller problem if the loss recurs".into());
            ways.join(", or ")
        })
    }

    fn can_add_engines(&self) -> bool {
        mask(&self.engines) != u32::MAX
    }
}

/// Of the units that `is_allowed` takes with their engines, the one with the most waves.
fn busiest(busy: &[(u32, Unit, u64)], is_allowed: impl Fn(u32, u8) -> bool) -> Option<Unit> {
    let mut totals = BTreeMap::<Unit, u64>::new();
    for &(_, unit, waves) in busy.iter().filter(|&&(engine, (cu, _), _)| is_allowed(engine, cu)) {
        *totals.entry(unit).or_default() += waves;
    }
    Some(totals.into_iter().rev().max_by_key(|&(_, waves)| waves)?.0)
}

/// The mask of those of `engines` that one can name, or else of engine 0. A mask may not be 0.
fn mask(engines: &[u32]) -> u32 {
    let bits = engines.iter().filter_map(|&engine| 1_u32.checked_shl(engine));
    bits.fold(0, |mask, bit| mask | bit).max(1)
}
