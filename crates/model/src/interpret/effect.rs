//! What an instruction does to the counters of its wave, in the form that the hot loops need.

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_isa::{Control, Operation, Raises, Semantics, Space, WaitLimits};
/// What an instruction that can be waited for uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Memory {
    /// Buffer, image, global, scratch and flat memory.
    Vector,
    /// Local data share.
    Lds,
    /// Scalar memory and messages.
    Scalar,
}

/// What an instruction does to the counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Effect {
    #[default]
    None,
    /// `is_load` and `is_store` concern only vector memory. An atomic counts as a store.
    Raise {
        raises: Raises,
        memory: Memory,
        is_load: bool,
        is_store: bool,
        /// The bytes that a load requests in each lane.
        loaded_bytes: u8,
    },
    Wait(WaitLimits),
    /// The end of the program, which has to wait for the stores that are outstanding.
    End,
}

impl Effect {
    pub fn of(semantics: &Semantics) -> Self {
        let Semantics { control, access, raises, waits, .. } = *semantics;
        match (control, raises) {
            (Control::Wait, _) => Self::Wait(waits),
            (Control::End, _) => Self::End,
            (_, None) => Self::None,
            (_, Some(raises)) => {
                let memory = match access.map(|access| access.space) {
                    None | Some(Space::Scalar) => Memory::Scalar,
                    Some(Space::Lds) => Memory::Lds,
                    Some(_) => Memory::Vector,
                };
                let operation = access.filter(|_| memory == Memory::Vector).map(|it| it.operation);
                let is_store = matches!(operation, Some(Operation::Store | Operation::Atomic));
                let is_load = operation == Some(Operation::Load);
                let loaded_bytes = if is_load { lane_bytes(semantics) } else { 0 };
                Self::Raise { raises, memory, is_load, is_store, loaded_bytes }
            }
        }
    }
}

/// The bytes that an instruction requests in each lane, or 0 if its text does not say.
pub(crate) fn lane_bytes(semantics: &Semantics) -> u8 {
    let of_wave = semantics.access.and_then(|access| access.bytes.of_wave(32));
    of_wave.map_or(0, |bytes| (bytes / 32).try_into().unwrap_or(u8::MAX))
}
