//! The fields that tokens have from gfx10 on. Each generation says where they are.

use super::format::Kind;
use crate::Place;
use crate::bits::Field;

/// Declares a group of fields, which can also list itself by name.
macro_rules! fields {
    ($($group:ident { $($field:ident),* })*) => {$(
        #[derive(Clone, Copy, Debug)]
        pub(crate) struct $group { $(pub $field: Field),* }

        impl $group {
            #[allow(dead_code, reason = "only groups with optional fields need it")]
            pub const ABSENT: Self = Self { $($field: Field::ABSENT),* };

            pub fn named(&self) -> Vec<(&'static str, Field)> {
                vec![$((stringify!($field), self.$field)),*]
            }
        }
    )*};
}

fields! {
    HeaderFields {
        version, simd, wgp, array, dp_rate, dp_derate, double_buffered, no_barrier_wait,
        fast_transcendental
    }
    TimestampFields { kind, realtime, lost, value }
    InstFields { slot, code }
    ValuFields { slot, selector }
    ImmediateFields { slot }
    MaskFields { slots }
    NewPcFields { slot, dwords }
    PlaceFields { array, wgp, simd, slot }
    LaunchFields { me, pipe, count }
    LongLaunchFields { other_form, workgroup }
    DataFields { not_data, value, origin }
    MiscFields {
        lost, spm_sample, rinse, save_context, trace_stall_begin, trace_stall_end, didt_stall_begin,
        didt_stall_end, cluster_first, cluster_last, cluster
    }
    EventFields { bottom_of_pipe, me, pipe, id }
    RegFields { me, pipe, compute, address, value }
    InitiatorFields { me, pipe, kind, value }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fields {
    pub header: HeaderFields,
    pub timestamp: TimestampFields,
    pub inst: InstFields,
    pub valu: ValuFields,
    pub immediate: ImmediateFields,
    pub mask: MaskFields,
    pub new_pc: NewPcFields,
    pub start_place: PlaceFields,
    pub launch: LaunchFields,
    pub long_launch: LongLaunchFields,
    pub end_place: PlaceFields,
    pub data_place: PlaceFields,
    pub data: DataFields,
    pub data_short: DataFields,
    pub misc: MiscFields,
    pub event: EventFields,
    pub reg: RegFields,
    pub initiator: InitiatorFields,
}

impl Fields {
    /// The fields of a kind of token, by name; those that the generation lacks are absent.
    pub fn named(&self, kind: Kind) -> Vec<(&'static str, Field)> {
        match kind {
            Kind::Valu => self.valu.named(),
            Kind::Inst => self.inst.named(),
            Kind::Ready | Kind::ImmediateMask => self.mask.named(),
            Kind::Immediate => self.immediate.named(),
            Kind::NewPc => self.new_pc.named(),
            Kind::WaveStart => [self.start_place.named(), self.launch.named()].concat(),
            Kind::WaveStartLong => [self.named(Kind::WaveStart), self.long_launch.named()].concat(),
            Kind::WaveEnd => self.end_place.named(),
            Kind::Data => [self.data_place.named(), self.data.named()].concat(),
            Kind::DataShort => [self.data_place.named(), self.data_short.named()].concat(),
            Kind::Misc => self.misc.named(),
            Kind::Event => self.event.named(),
            Kind::Reg => self.reg.named(),
            Kind::Initiator => self.initiator.named(),
            Kind::Header => self.header.named(),
            Kind::Timestamp => self.timestamp.named(),
            Kind::Nop | Kind::Time | Kind::Inert => Vec::new(),
        }
    }
}

/// A WGP's number in the form of [`Place::cu`].
pub(crate) fn unit(array: u8, wgp: u8) -> u8 {
    array << 7 | wgp
}

impl PlaceFields {
    pub fn of(&self, word: u128) -> Place {
        let cu = unit(self.array.byte(word), self.wgp.byte(word));
        Place { cu, simd: self.simd.byte(word), slot: self.slot.byte(word) }
    }
}
