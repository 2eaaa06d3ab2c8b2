//! Takes the starts of a few waves of each kernel, against which code objects can be tried.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::Ordering;

use wavesight_sqtt::{Pc, Record, Wave};

use super::Code;
use crate::decode;

/// How many waves of a kernel are kept. With several, one damaged wave does not decide.
const SAMPLES: usize = 3;
/// The number of instructions of a wave that is enough to tell two builds of a kernel apart.
const SAMPLE_INSTRUCTIONS: usize = 16_384;
const MAX_ENTRIES: usize = 4096;
/// A jump further than this is taken to leave the code object.
const NEAR_BYTES: u64 = 1 << 20;

/// Entry points, each with the starts of the waves that were kept for it.
#[derive(Default)]
pub(super) struct Samples {
    pub by_entry: BTreeMap<Pc, Vec<Wave>>,
    /// Whether all of the run was read, so that it has no other entry point.
    pub is_whole: bool,
}

impl Samples {
    /// Samples every kernel of the run, which takes decoding all of it.
    pub fn of_all(code: &Code) -> Self {
        Self::take(code, |_, _| false)
    }

    /// Samples the first kernels of the run, and reads no further than that takes.
    pub fn of_first(code: &Code) -> Self {
        Self::take(code, |samples, has_long_wave| has_long_wave || samples.len() == SAMPLES)
    }

    /// Reads the traces until the samples of some kernel are enough.
    fn take(code: &Code, is_enough: impl Fn(&[Wave], bool) -> bool) -> Self {
        let mut taken = Self::default();
        let mut has_enough = false;
        for trace in code.traces.iter() {
            let mut read = 0;
            // The pass that the caller is waiting in reports any damage.
            decode::decode(trace, &mut |_| None, &mut |record: Record<'_>| {
                match record {
                    Record::Wave(wave) | Record::Piece(wave) if !has_enough && is_usable(wave) => {
                        if let Some(samples) = taken.of(wave.entry) {
                            samples.extend((samples.len() < SAMPLES).then(|| start_of(wave)));
                            // A long wave may be the only one.
                            let is_long = matches!(record, Record::Piece(_));
                            has_enough = is_enough(samples, is_long);
                        }
                    }
                    Record::Occupancy(batch) => batch.iter().for_each(|one| _ = taken.of(one.pc)),
                    Record::Progress(progress) => {
                        read = progress.bytes.end;
                        if has_enough {
                            return ControlFlow::Break(());
                        }
                    }

                    _ => {}
                }
                code.go_on()
            });
            code.sampled_bytes.fetch_add(read, Ordering::Relaxed);
            if has_enough {
                break;
            }
        }
        Self { is_whole: !has_enough, ..taken }
    }

    /// The samples for `entry`, which is noted as an entry point if there is room.
    fn of(&mut self, entry: Pc) -> Option<&mut Vec<Wave>> {
        let has_room = self.by_entry.len() < MAX_ENTRIES || self.by_entry.contains_key(&entry);
        (has_room && !entry.is_null()).then(|| self.by_entry.entry(entry).or_default())
    }
}

fn is_usable(wave: &Wave) -> bool {
    let is_whole = !wave.lost_data && wave.unknown_code.is_none();
    wave.earlier_instructions == 0 && !wave.instructions.is_empty() && is_whole
}

/// The start of `wave`, up to where it leaves its code object.
fn start_of(wave: &Wave) -> Wave {
    let near = |pc: Pc| {
        pc.code_object == wave.entry.code_object
            && pc.address.abs_diff(wave.entry.address) < NEAR_BYTES
    };
    let departure = wave.anchors.iter().find(|anchor| !near(anchor.pc));
    let length = departure.map_or(usize::MAX, |anchor| anchor.index).min(SAMPLE_INSTRUCTIONS);
    let mut sample = Wave::default();
    sample.entry = wave.entry;
    sample.instructions = wave.instructions.iter().take(length).copied().collect();
    sample.anchors = wave.anchors.iter().filter(|anchor| anchor.index < length).copied().collect();
    sample
}
