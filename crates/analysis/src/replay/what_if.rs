//! The result of `wavesight what-if`.

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::Run;

use super::{Candidate, Edit, Fit, LEAST_GAIN, Plan, Replay};
use crate::{BoundKind, RunAnalysis};

/// What some changes to a dispatch's main loop are predicted to gain.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WhatIf {
    /// The dispatch's number, as `--dispatch` takes it.
    pub dispatch: String,
    /// How many other dispatches were selected too. None of them has more wave time.
    pub other_dispatches: u64,
    /// The kernel's demangled name.
    pub kernel: String,
    /// The GPU, such as `gfx950`.
    pub target: String,
    /// What bounds the dispatch.
    pub bound: BoundKind,
    /// The header of the loop that the edits act on; null if there is none.
    pub loop_header: Option<u64>,
    /// How well the replay reproduces the dispatch.
    #[serde(flatten)]
    pub fit: Fit,
    /// The edits, from the greatest gain down. There are none if it cannot predict.
    pub edits: Vec<Outcome>,
}

/// What one edit, or one combination of edits, is predicted to do.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Outcome {
    /// Its name as `--edit` takes it. Those of a combination are joined by `+`.
    pub edit: String,
    /// The change of the kernel's time as a fraction; negative is faster. A slowdown is given as 0.
    pub time_change: f64,
    /// The least and the greatest change, for a miss of which 250 to 1,000 cycles overlap with
    /// others, and for more or less contention.
    pub range: [f64; 2],
    /// Whether the kernel's resources allow it; null if that is not known.
    pub possible: Option<bool>,
    /// Whether it is worth making: it gains at least 5%, is not known to be impossible, and the
    /// kernel is not bound by the memory's throughput, which no edit raises.
    pub advised: bool,
    /// What it needs of those resources, or why it is not possible.
    pub needs: Vec<String>,
    /// What each of its edits means.
    pub meanings: Vec<Meaning>,
}

/// How to make one edit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Meaning {
    /// The edit in a few words.
    pub title: &'static str,
    /// In HIP.
    pub hip: &'static str,
    /// In Triton.
    pub triton: &'static str,
    /// In assembly.
    pub assembly: &'static str,
}

/// An edit that was asked for cannot be tried on the dispatch.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{edit} does not apply: {reason}")]
pub struct EditError {
    /// Its name.
    pub edit: String,
    /// Why not.
    pub reason: String,
}

impl Edit {
    /// How to make it.
    pub fn meaning(self) -> Meaning {
        let [title, hip, triton, assembly] = match self {
            Self::HoistLoads => [
                "Issue the loads earlier",
                "Put the global loads straight after the barrier, and __builtin_amdgcn_sched_barrier(0) after them to keep them there.",
                "The compiler orders the loads. In Gluon, issue the next copy before the reads of shared memory.",
                "Move the loads, with their address arithmetic, up to the s_barrier that follows the vmcnt wait.",
            ],
            Self::ExtraStage => [
                "Add a pipeline stage",
                "Load each tile one more iteration before its use, into one more buffer.",
                "Raise num_stages by one.",
                "Issue one more iteration's loads before the loop, and raise each vmcnt in it by their number.",
            ],
            Self::StaggerWaves => [
                "Stagger the waves (ping-pong)",
                "Call __builtin_amdgcn_s_barrier() before the loop in the upper half of the waves, and after it in the lower half.",
                "Set TRITON_HIP_USE_BLOCK_PINGPONG=1. It takes effect only for the tile shapes that the compiler knows.",
                "Give the second wave of each SIMD an s_barrier before the loop, and the first one after it.",
            ],
            Self::NoBackPressure => [
                "Spread the loads out, at best",
                "Interleave loads and arithmetic, as with __builtin_amdgcn_sched_group_barrier.",
                "The compiler orders the loads. In Gluon, issue each copy between parts of the multiplication.",
                "Put matrix instructions between the loads.",
            ],
            Self::HideLdsWaits => [
                "Read LDS further ahead, at best",
                "Read the next step's operands into registers before multiplying the present ones.",
                "The compiler orders the reads. In Gluon, load the next slice of shared memory before each dot.",
                "Issue each ds_read a step earlier, and raise the lgkmcnt of its wait.",
            ],
            Self::DropWait(_) => [
                "Let the compiler drop a wait",
                "Make the buffer that is filled and the one that is read separate __shared__ arrays.",
                "The compiler places the waits. In Gluon, allocate each buffer on its own.",
                "Remove the vmcnt only if the read that follows is of another buffer. Otherwise that is a data race.",
            ],
        };
        Meaning { title, hip, triton, assembly }
    }
}

impl WhatIf {
    /// Tries the combination `asked` on dispatch number `index` of `analysis` or, if that is empty,
    /// each edit that applies. With `engines`, only those are replayed.
    pub fn of(
        run: &Run,
        analysis: &RunAnalysis,
        index: usize,
        engines: &[u32],
        asked: &[Edit],
    ) -> Result<Self, EditError> {
        let (dispatch, figures) = (&analysis.model.dispatches[index], &analysis.dispatches[index]);
        let mut result = Self {
            dispatch: dispatch.number.clone(),
            other_dispatches: 0,
            kernel: dispatch.kernel.clone(),
            target: dispatch.target.clone(),
            bound: figures.bound.kind,
            loop_header: None,
            fit: Fit::default(),
            edits: Vec::new(),
        };
        let plan = match &figures.plan {
            Ok(plan) => plan,
            Err(reason) => return Ok(Self { fit: Fit::failed(reason), ..result }),
        };
        let trials = match asked {
            [] => {
                plan.candidates.iter().map(|one| (one.edits.clone(), vec![one.clone()])).collect()
            }
            _ => vec![plan.combine(asked)?],
        };
        result.loop_header = Some(dispatch.program.loops()[plan.edited].header.place.address);
        let replay;
        (result.fit, replay) = Replay::of(run, &analysis.model, dispatch, plan, engines);
        let Some(replay) = replay else { return Ok(result) };
        for (edits, parts) in trials {
            let edit = Vec::from_iter(edits.iter().map(Edit::to_string)).join("+");
            let Some(time_change) = replay.change(&edits, 0) else {
                let reason = "the waves would wait for each other for ever".into();
                if asked.is_empty() { continue } else { return Err(EditError { edit, reason }) }
            };
            let mut meanings = Vec::from_iter(edits.iter().map(|edit| edit.meaning()));
            meanings.dedup();
            // What is known to be impossible outweighs what is unknown.
            let possible = parts
                .iter()
                .map(|part| part.possible)
                .min_by_key(|possible| possible.map_or(1, |it| 2 * u8::from(it)))
                .flatten();
            // Each of these two may have room for its registers only without the other.
            let share_registers =
                [Edit::ExtraStage, Edit::HideLdsWaits].iter().all(|it| edits.contains(it));
            let possible = possible.filter(|&it| !(it && share_registers));
            let needs = parts.into_iter().filter_map(|part| part.needs).collect();
            result.edits.push(Outcome {
                edit,
                time_change,
                range: replay.range(&edits, time_change),
                possible,
                advised: -time_change >= LEAST_GAIN
                    && possible != Some(false)
                    && result.bound != BoundKind::MemoryThroughput,
                needs,
                meanings,
            });
        }
        result.edits.sort_by(|one, other| one.time_change.total_cmp(&other.time_change));
        Ok(result)
    }
}

impl Plan {
    /// The edits of `asked` in the order in which they apply, and what each needs.
    fn combine(&self, asked: &[Edit]) -> Result<(Vec<Edit>, Vec<Candidate>), EditError> {
        let mut edits = asked.to_vec();
        edits.sort_unstable();
        edits.dedup();
        let parts = edits.iter().map(|&edit| {
            let known = self.candidates.iter().find(|one| one.edits.contains(&edit));
            let reason = match (known, edit) {
                (Some(known), _) => return Ok(known.clone()),
                (None, Edit::DropWait(address)) if self.waits.contains(&address) => {
                    let needs = format!("Nothing shows that the wait at {address:#x} is needless, and dropping a needed one is a data race.");
                    return Ok(Candidate { edits: vec![edit], possible: Some(false), needs: Some(needs) });
                }
                (None, Edit::DropWait(_)) if self.waits.is_empty() => "the loop has no wait for vector memory".into(),
                (None, Edit::DropWait(_)) => {
                    let waits = Vec::from_iter(self.waits.iter().take(16).map(|address| format!("{address:#x}")));
                    format!("the loop's waits for vector memory are at {}{}", waits.join(", "), if self.waits.len() > waits.len() { " and later" } else { "" })
                }
                (None, Edit::StaggerWaves) => "it needs two waves of a workgroup on each SIMD, a barrier in the loop, and waves that are not staggered yet".into(),
                (None, Edit::HideLdsWaits) => "the loop does not wait for LDS".into(),
                (None, _) => "the loop has no loads that it waits for".into(),
            };
            Err(EditError { edit: edit.to_string(), reason })
        });
        let mut parts = parts.collect::<Result<Vec<_>, _>>()?;
        parts.dedup_by(|one, other| one.edits == other.edits);
        Ok((edits, parts))
    }
}
