//! What an instruction does to the counters of its wave, in the form that the hot loops need.

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::Context;
use wavesight_isa::{Control, Gpu, Operation, Raises, Semantics, Space, WaitLimits};
use wavesight_sqtt::Pc;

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
    /// `stores` says whether it writes to vector memory.
    Raise {
        raises: Raises,
        memory: Memory,
        stores: bool,
    },
    Wait(WaitLimits),
    /// It ends the program, which has to wait for the stores that are outstanding.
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
                let operation = access.map(|access| access.operation);
                let writes = matches!(operation, Some(Operation::Store | Operation::Atomic));
                Self::Raise { raises, memory, stores: writes && memory == Memory::Vector }
            }
        }
    }

    /// That of the instruction at `pc`.
    pub fn at(pc: Pc, context: &Context<'_>) -> Self {
        Self::of(&semantics_at(pc, context))
    }
}

/// What the instruction at `pc` does. Without its text, that is nothing.
pub(crate) fn semantics_at(pc: Pc, context: &Context<'_>) -> Semantics {
    let Some(text) = context.code.text(pc) else { return Semantics::default() };
    Semantics::of(&text, Gpu::new(context.generation, context.code.target_name(pc).as_deref()))
}
