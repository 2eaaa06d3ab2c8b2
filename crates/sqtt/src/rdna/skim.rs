//! Placeholder.
use super::Machine;
use crate::output::Output;
impl Machine {
    pub(super) fn can_skim(&self, _: &[u8], _: &Output<'_>) -> bool {
        false
    }
    /// # Safety
    /// None.
    pub(super) unsafe fn run_skimmed(&mut self, _: &[u8], _: usize, _: &mut Output<'_>) -> usize {
        0
    }
}
