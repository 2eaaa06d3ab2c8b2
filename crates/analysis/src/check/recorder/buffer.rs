//! How large a trace buffer to ask for.

use wavesight_sqtt::Generation;

use super::{Changes, Recorder, Remedy, Setting, Setup, engine_mask, set};
use crate::check::diagnostic::count;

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

fn buffer_size(total: u64) -> Setting {
    set("--att-buffer-size", format!("{total:#x}"))
}

impl Setup {
    /// Whether a trace of `size` bytes can be a whole buffer.
    pub fn may_have_filled(&self, size: u64) -> bool {
        self.recorders != [Recorder::Rocprofv3] || size == 0 || size >= MIN_SHARE / 2
    }

    /// For a run whose buffer filled on `engine`.
    pub fn hold_more(&self, engine: u32) -> Remedy {
        let engines = self.engines.len() as u64;
        self.for_each_recorder(|changes| {
            let recorder = changes.recorder;
            let larger = match recorder {
                Recorder::Rocprofv3 => self.larger_total(engine, changes),
                Recorder::Mesa => {
                    self.larger_share(ABOVE_MESA_DEFAULT, MAX_TOTAL / engines).map(|bytes| {
                        let variable = changes.add([set("RADV_THREAD_TRACE_BUFFER_SIZE", bytes)]);
                        format!("set {variable}, in bytes for each engine")
                    })
                }
                Recorder::Tinygrad => self.larger_share(ABOVE_DEFAULT, MAX_TOTAL).map(|bytes| {
                    let variable = changes.add([set("SQTT_BUFFER_SIZE", bytes / MIB)]);
                    format!("set {variable}, in MiB for each engine")
                }),
            };
            let can_choose_simds =
                recorder == Recorder::Rocprofv3 && self.generation == Generation::Gfx9;
            let least = "the buffer cannot grow, so trace a smaller problem or fewer launches";
            match larger {
                Some(larger) => format!("{larger}; or trace a smaller problem"),
                None if can_choose_simds => {
                    format!("{least}, or one SIMD ({})", changes.one_simd())
                }
                None => least.into(),
            }
        })
    }

    /// The options that trace only `engine`, with a buffer that one engine may have.
    pub(super) fn one_engine(&self, engine: u32) -> [Setting; 2] {
        [engine_mask(&[engine]), buffer_size(self.share(ABOVE_DEFAULT, MAX_TOTAL))]
    }

    /// `--att-buffer-size` is a total, which the engines share equally.
    fn larger_total(&self, engine: u32, changes: &mut Changes) -> Option<String> {
        let engines = self.engines.len() as u64;
        let Some(share) = self.larger_share(ABOVE_DEFAULT.div_ceil(engines), MAX_TOTAL / engines)
        else {
            self.larger_share(ABOVE_DEFAULT, MAX_TOTAL)?;
            return Some(format!(
                "the total cannot grow, so give it to one engine: {}",
                changes.add(self.one_engine(engine))
            ));
        };
        let limit = match self.generation {
            Generation::Gfx11 => ", where 512 MiB for each aborts the program",
            _ => "",
        };
        let (total, engines) = (share * engines, count(engines, "engine"));
        Some(format!(
            "record with {} ({} MiB for {engines}{limit})",
            changes.add([buffer_size(total)]),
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

    /// The result of [`share`](Self::share), if it is an eighth or more above the longest trace.
    fn larger_share(&self, least: u64, most: u64) -> Option<u64> {
        Some(self.share(least, most))
            .filter(|&share| share.saturating_sub(self.longest) > self.longest / 8)
    }
}
