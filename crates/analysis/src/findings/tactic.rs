//! The changes that findings advise.

use schemars::JsonSchema;
use serde::Serialize;

/// A change to a kernel or its launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tactic {
    /// Issue a loop's loads one more iteration ahead.
    AddStage,
    /// Issue a load in the iteration before the one that uses it.
    Prefetch,
    /// Move a loop's loads up within the iteration.
    HoistLoads,
    /// Have more loads served by the caches.
    RaiseCacheHits,
    /// Issue loads together that now wait for one another.
    GroupLoads,
    /// Put arithmetic between loads.
    SpreadLoads,
    /// Load the same bytes with fewer instructions.
    WidenLoads,
    /// Store the same bytes with fewer instructions.
    WidenStores,
    /// Store fewer bytes.
    StoreLess,
    /// Keep stores out of the waits for loads.
    DeferStores,
    /// Move the same bytes through LDS with fewer instructions.
    WidenLdsAccesses,
    /// Lay out LDS so that the lanes of an access fall into different banks.
    AvoidBankConflicts,
    /// Read from LDS further ahead of the use.
    ReadLdsEarlier,
    /// Move fewer bytes through LDS.
    ReuseInRegisters,
    /// Exchange values between lanes without LDS.
    UseLaneMoves,
    /// Run half of a SIMD's waves half an iteration behind the others.
    StaggerWaves,
    /// Let the compiler see that two LDS buffers are different.
    SeparateLdsBuffers,
    /// Use fewer barriers in an iteration.
    FewerBarriers,
    /// Divide among a workgroup what only some of its waves do.
    DivideExtraWork,
    /// Use the hardware's exponential or logarithm as it is.
    UseRawInstruction,
    /// Put independent instructions between dependent ones.
    Interleave,
    /// Compute addresses outside the loop.
    HoistArithmetic,
    /// Move a scalar load out of the loop.
    HoistScalarLoad,
    /// Issue scalar loads together that now wait for one another.
    GroupScalarLoads,
    /// Unroll the loop.
    Unroll,
    /// Give each wave more work.
    MoreWorkPerWave,
    /// Divide the work among more workgroups.
    MoreWorkgroups,
    /// Divide the work so that the last round is full.
    FillLastRound,
    /// Give the workgroups equal work.
    BalanceWorkgroups,
    /// Keep fewer values in registers.
    FewerRegisters,
    /// Use less LDS.
    LessLds,
}

/// Something that tactics raise or lower.
#[derive(Clone, Copy, PartialEq)]
enum Quantity {
    Registers,
    Lds,
    WorkPerWave,
    /// How long before their use loads are issued.
    LoadDistance,
}

impl Tactic {
    /// What it raises, and what it lowers.
    fn effects(self) -> [&'static [Quantity]; 2] {
        use Quantity::*;
        match self {
            Self::AddStage => [&[Registers, Lds, LoadDistance], &[]],
            Self::Prefetch | Self::GroupLoads => [&[Registers, LoadDistance], &[]],
            Self::HoistLoads => [&[LoadDistance], &[]],
            Self::SpreadLoads => [&[], &[LoadDistance]],
            Self::ReadLdsEarlier
            | Self::ReuseInRegisters
            | Self::HoistArithmetic
            | Self::Unroll => [&[Registers], &[]],
            Self::FewerBarriers => [&[Lds], &[]],
            Self::MoreWorkPerWave => [&[WorkPerWave], &[]],
            Self::MoreWorkgroups | Self::FillLastRound => [&[], &[WorkPerWave]],
            Self::FewerRegisters => [&[], &[Registers, WorkPerWave]],
            Self::LessLds => [&[], &[Lds, WorkPerWave]],
            _ => [&[], &[]],
        }
    }

    /// Whether one of the two raises what the other lowers.
    pub fn opposes(self, other: Self) -> bool {
        let ([raised, lowered], [other_raised, other_lowered]) = (self.effects(), other.effects());
        raised.iter().any(|it| other_lowered.contains(it))
            || lowered.iter().any(|it| other_raised.contains(it))
    }

    /// Whether it can help a compute unit whose queue to memory is full: it asks less of that queue,
    /// or brings in the queues of other units.
    pub fn relieves_memory(self) -> bool {
        matches!(
            self,
            Self::WidenLoads
                | Self::WidenStores
                | Self::StoreLess
                | Self::FewerRegisters
                | Self::MoreWorkgroups
                | Self::FillLastRound
                | Self::BalanceWorkgroups
        )
    }
}
