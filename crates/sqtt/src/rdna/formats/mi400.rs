//! MI400 (gfx1250), as changes to gfx12. Its tokens start on byte boundaries.

use super::gfx12::{self, GFX12};
use super::vocabulary::*;

pub(super) static MI400: Format = Format {
    generation: Generation::Mi400,
    rows: ROWS,
    shuffles: Shuffles::new(&ROWS, &QUIRKS),
    fields: FIELDS,
    codes: with_codes(GFX12.codes, CODES),
    units: ResourceUnits { vgprs: 16, sgprs: None, lds_bytes: 1024 },
    quirks: QUIRKS,
};

const QUIRKS: Quirks = Quirks {
    merges_realtime: [true, true],
    recent_slots: true,
    new_pc_tail_shift: 0,
    ..GFX12.quirks
};

const ROWS: [TokenLayout; 256] = with_tokens(GFX12.rows, TOKENS);

const TOKENS: &[Prefix] = &[
    token(&"NOP", Kind::Nop, "0000", 8, NO_DELTA),
    token(&"TIME", Kind::Time, "1000", 8, field(7, 4)).plus(1),
    token(&"TIME", Kind::Time, "1110", 8, field(7, 4)).plus(1),
    token(&"MEDIUM_TIME", Kind::Inert, "10100110", 16, field(15, 8)),
    token(&"INST", Kind::Inst, "0010", 24, field(5, 4)),
    token(&"INST", Kind::Inst, "1010", 24, field(5, 3)),
    token(&"VALU", Kind::Valu, "011", 8, field(5, 4)).plus(1),
    // Selectors 12 to 15 share their two delta bits with the choice of a slot.
    token(&"VALU", Kind::Valu, "11100011", 8, NO_DELTA).plus(1),
    token(&"VALU", Kind::Valu, "11101011", 8, NO_DELTA).plus(1),
    token(&"VALU", Kind::Valu, "11110011", 8, NO_DELTA).plus(2),
    token(&"VALU", Kind::Valu, "11111011", 8, NO_DELTA).plus(2),
    token(&"IMMEDIATE", Kind::Immediate, "1101", 16, field(9, 7)),
    token(&"WAVE_END", Kind::WaveEnd, "10101", 24, field(7, 5)),
    token(&"WAVE_END", Kind::WaveEnd, "1000001", 24, field(9, 7)),
    token(&"DATA_SHORT", Kind::DataShort, "110110", 32, field(7, 5)),
    token(&"LDS_CONFIG", Kind::Inert, "00100110", 24, field(9, 8)),
    token(&"MISC", Kind::Misc, "1010001", 24, field(9, 7)),
    token(&"UNDEFINED", Kind::Inert, "111", 8, NO_DELTA),
];

const FIELDS: Fields = Fields {
    header: HeaderFields {
        wgp: field(18, 15),
        dp_rate: Field::ABSENT,
        dp_derate: Field::ABSENT,
        no_barrier_wait: Field::ABSENT,
        fast_transcendental: flag(60),
        ..gfx12::FIELDS.header
    },
    inst: InstFields { code: field(20, 12), ..gfx12::FIELDS.inst },
    valu: ValuFields { selector: field(7, 4), ..ValuFields::ABSENT },
    immediate: ImmediateFields { slot: field(14, 10) },
    end_place: gfx12::FIELDS.data_place,
    misc: MiscFields {
        lost: Field::ABSENT,
        spm_sample: flag(10),
        rinse: flag(11),
        save_context: flag(12),
        trace_stall_begin: flag(13),
        trace_stall_end: flag(14),
        didt_stall_begin: flag(15),
        didt_stall_end: flag(16),
        cluster_first: flag(18),
        cluster_last: flag(19),
        cluster: field(23, 20),
    },
    ..gfx12::FIELDS
};

const CODES: &[CodeRange] = &[
    (11..=11, issue(Valu, 1).times(Rate::Transcendental)),
    (16..=16, issue(Valu, 32)),
    (17..=17, issue(Valu, 8)),
    (26..=27, issue(Flat, 1).rising()),
    (79..=79, action(Action::Replay)),
    (107..=107, action(Action::Nothing)), // other SIMD
    (118..=118, Code::UNLISTED),
    (121..=121, Code::UNLISTED),
    (140..=147, Code::UNLISTED),
    (157..=158, issue(Vmem, 1)),          // multicast load
    (159..=160, issue(Vmem, 1).rising()), // asynchronous load
    (161..=162, issue(Vmem, 2).rising()), // asynchronous store
    (163..=163, issue(Vmem, 5)),
    (169..=169, issue(Valu, 1)),          // not executed
    (170..=171, issue(Vmem, 1)),          // prefetch, tensor transfer
    (172..=172, action(Action::Nothing)), // other SIMD
    (173..=173, issue(Lds, 1)),           // asynchronous barrier
    (174..=174, issue(Message, 1)),       // cluster barrier signal
    (175..=175, issue(Valu, 16)),
    (176..=176, issue(Valu, 32)),
    (177..=177, issue(Valu, 16)), // matrix multiplications
    (178..=178, issue(Valu, 8)),
    (179..=179, issue(Valu, 16)),
    (180..=180, issue(Valu, 1)),
    (181..=181, issue(Valu, 4)),
    (182..=182, issue(Valu, 2)),
    (183..=183, action(Action::Scale)),
    (184..=184, issue(Valu, 4)),  // matrix multiplication
    (187..=187, issue(Valu, 32)), // double precision
    (256..=511, issue(Vmem, 35).rising()),
];
