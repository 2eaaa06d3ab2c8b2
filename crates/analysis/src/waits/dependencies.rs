//! The links from waits to memory instructions, execution by execution.

use wavesight_capture::Context;
use wavesight_sqtt::Wave;

use super::{Effect, Outstanding};
use crate::PcTable;

/// Finds what each executed wait proves complete. Keep one for all the waves of a run.
#[derive(Default)]
pub struct Dependencies {
    effects: PcTable<Option<Effect>>,
    outstanding: Outstanding,
    released: Vec<usize>,
}

impl Dependencies {
    /// Calls `link` for each wait of `wave` and each counter that it releases something from.
    ///
    /// It gets the wait and the released instructions, oldest first, as indexes into the wave's.
    pub fn of(
        &mut self,
        wave: &Wave,
        context: &Context<'_>,
        mut link: impl FnMut(usize, &[usize]),
    ) {
        self.outstanding.clear();
        for (index, instruction) in wave.instructions.iter().enumerate() {
            let pc = instruction.pc;
            let effect = self.effects.at(pc).get_or_insert_with(|| Effect::at(pc, context));
            self.outstanding.execute(index, effect, |freed| {
                self.released.clear();
                self.released.extend(freed.iter().map(|access| access.index));
                link(index, &self.released);
            });
        }
    }
}
