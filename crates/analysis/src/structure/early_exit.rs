//! Tells whether the traced waves left a kernel before its work.

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::Code;
use wavesight_isa::{Operation, Semantics, Unit, mnemonic};
use wavesight_model::{Dispatch, Listing, ListingRow};

use crate::fraction;

/// A smaller kernel has no bulk to miss.
const LEAST_INSTRUCTIONS: u64 = 100;
/// Waves have missed the bulk if they ran less than this share of the kernel's instructions.
const MOST_EXECUTED: f64 = 0.1;

/// No traced wave reached the bulk of the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct EarlyExit {
    /// The instructions that any of them ran.
    pub executed_instructions: u64,
    /// The instructions of the kernel.
    pub instructions: u64,
    /// The matrix instructions among those, of which none ran.
    pub matrix_instructions: u64,
    /// The longest life of a wave on any compute unit of the traced engines, if that is known.
    pub longest_wave_cycles: Option<u64>,
}

impl EarlyExit {
    pub(super) fn of(
        dispatch: &Dispatch,
        code: &Code,
        longest_wave_cycles: Option<u64>,
    ) -> Option<Self> {
        let (program, counts) = (&dispatch.program, dispatch.counts);
        let ran = |wanted: fn(&Semantics) -> bool| {
            program.rows().iter().any(|row| wanted(&row.semantics))
        };
        let are_all_known = counts.complete > 0 && counts.complete == counts.with_instructions();
        if !are_all_known || !program.loops().is_empty() || ran(|it| it.unit == Unit::Matrix) {
            return None;
        }
        let has_stored = ran(|it| {
            it.unit == Unit::Vmem
                && it.access.is_some_and(|access| access.operation != Operation::Load)
        });
        // A kernel with several cases may do its work in a small one, so one that has stored is
        // taken to have worked, unless it passed by matrix instructions.
        let (mut executed_instructions, mut instructions, mut matrix_instructions) = (0, 0, 0);
        let mut rows = Listing::of(program, code).rows;
        let is_padding = |row: &mut ListingRow| {
            row.row.is_none() && ["s_code_end", "s_nop"].contains(&mnemonic(&row.instruction.text))
        };
        while rows.pop_if(is_padding).is_some() {}
        for row in rows {
            let (text, has_run) = (&row.instruction.text, row.executed_with.is_some());
            instructions += 1;
            executed_instructions += u64::from(has_run);
            matrix_instructions +=
                u64::from(!has_run && Semantics::of(text, dispatch.gpu).unit == Unit::Matrix);
        }
        let is_early = instructions >= LEAST_INSTRUCTIONS
            && fraction(executed_instructions, instructions) < MOST_EXECUTED
            && (!has_stored || matrix_instructions > 0);
        is_early.then_some(Self {
            executed_instructions,
            instructions,
            matrix_instructions,
            longest_wave_cycles,
        })
    }
}
