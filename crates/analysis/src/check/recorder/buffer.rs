//! How large a trace buffer to ask for.

use wavesight_sqtt::Generation;

use super::{Recorder, Setup, mask};
use crate::check::finding::count;

const MIB: u64 = 1 << 20;
/// ROCm 7.0 refuses a total of 2 GiB, and the offsets of an `.rgp` file reach no further.
const MAX_TOTAL: u64 = 2047 * MIB;
/// An engine's share must stay below 512 MiB on gfx11.
const MAX_GFX11_SHARE: u64 = 511 * MIB;
/// `rocprofv3` gives no engine less, so a shorter trace did not fill its buffer.
const MIN_SHARE: u64 = 128 << 10;
/// Above every default of `rocprofv3`, for all engines, and of tinygrad, for each.
const ABOVE_DEFAULT: u64 = 512 * MIB;
/// Mesa's default is 32 MiB for each engine.
const ABOVE_MESA_DEFAULT: u64 = 128 * MIB;
/// How many times the longest trace is asked for, where the limits allow it.
const GROWTH: u64 = 4;

impl Setup {
    /// Whether a trace of `size` bytes can be a whole buffer.
    pub fn may_have_filled(&self, size: u64) -> bool {
        self.recorders != [Recorder::Rocprofv3] || size == 0 || size >= MIN_SHARE / 2
    }

    /// For a run whose buffer filled on `engine`.
    pub fn hold_more(&self, engine: u32) -> String {
        let engines = self.engines.len() as u64;
        self.for_each_recorder(|recorder| {
            let larger = match recorder {
                Recorder::Rocprofv3 => self.larger_total(engine),
                Recorder::Mesa => {
                    self.larger_share(ABOVE_MESA_DEFAULT, MAX_TOTAL / engines).map(|bytes| {
                        format!(
                            "set RADV_THREAD_TRACE_BUFFER_SIZE={bytes}, in bytes for each engine"
                        )
                    })
                }
                Recorder::Tinygrad => self.larger_share(ABOVE_DEFAULT, MAX_TOTAL).map(|bytes| {
                    format!("set SQTT_BUFFER_SIZE={}, in MiB for each engine", bytes / MIB)
                }),
            };
            let can_choose_simds =
                recorder == Recorder::Rocprofv3 && self.generation == Generation::Gfx9;
            let simd = if can_choose_simds { ", or one SIMD (--att-simd-select 0x1)" } else { "" };
            match larger {
                Some(larger) => format!("{larger}; or trace a smaller problem"),
                None => format!(
                    "the buffer cannot grow, so trace a smaller problem or fewer launches{simd}"
                ),
            }
        })
    }

    /// The options that trace only `engine`, with a buffer that one engine may have.
    pub(super) fn one_engine_flags(&self, engine: u32) -> String {
        let total = self.share(ABOVE_DEFAULT, MAX_TOTAL);
        format!("--att-shader-engine-mask {:#x} --att-buffer-size {total:#x}", mask(&[engine]))
    }

    /// `--att-buffer-size` is a total, which the engines share equally.
    fn larger_total(&self, engine: u32) -> Option<String> {
        let engines = self.engines.len() as u64;
        let Some(share) = self.larger_share(ABOVE_DEFAULT.div_ceil(engines), MAX_TOTAL / engines)
        else {
            self.larger_share(ABOVE_DEFAULT, MAX_TOTAL)?;
            return Some(format!(
                "the total cannot grow, so give it to one engine: {}",
                self.one_engine_flags(engine)
            ));
        };
        let limit = match self.generation {
            Generation::Gfx11 => ", where 512 MiB for each aborts the program",
            _ => "",
        };
        let (total, engines) = (share * engines, count(engines, "engine"));
        Some(format!(
            "record with --att-buffer-size {total:#x} ({} MiB for {engines}{limit})",
            total / MIB
        ))
    }

    /// A buffer for one engine, of at least `least` bytes unless `most` or the GPU forbids it.
    fn share(&self, least: u64, most: u64) -> u64 {
        let most =
            if self.generation == Generation::Gfx11 { most.min(MAX_GFX11_SHARE) } else { most };
        let wanted = self.longest.min(MAX_TOTAL) * GROWTH;
        wanted.max(least).next_multiple_of(MIB).min(most / MIB * MIB)
    }

    /// The same, if that is at least an eighth more than the longest trace.
    fn larger_share(&self, least: u64, most: u64) -> Option<u64> {
        Some(self.share(least, most))
            .filter(|&share| share.saturating_sub(self.longest) > self.longest / 8)
    }
}
