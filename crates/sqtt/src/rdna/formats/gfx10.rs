//! RDNA 1 and 2.

use super::vocabulary::*;

pub(super) static GFX10: Format = Format {
    generation: Generation::Gfx10,
    rows: ROWS,
    shuffles: Shuffles::new(&ROWS, &QUIRKS),
    fields: FIELDS,
    codes: with_codes([Code::UNLISTED; 512], CODES),
    units: ResourceUnits { vgprs: 8, sgprs: None, lds_bytes: 512 },
    quirks: QUIRKS,
};

const QUIRKS: Quirks = Quirks {
    ready_is_late: true,
    barrier_lasts: true,
    timestamp_has_kind: true,
    merges_realtime: [false, true],
    compute_is_userdata: true,
    long_start_has_extras: false,
    recent_slots: false,
    new_pc_tail_shift: 0,
};

const ROWS: [TokenLayout; 256] = with_tokens(UNDEFINED_TOKENS, TOKENS);

const TOKENS: &[Prefix] = &[
    token(&"NOP", Kind::Nop, "0000", 4, NO_DELTA),
    token(&"TIME", Kind::Time, "1000", 8, field(7, 4)).plus(4),
    token(&"TIMESTAMP", Kind::Timestamp, "0000001", 64, NO_DELTA),
    token(&"HEADER", Kind::Header, "0010001", 64, NO_DELTA),
    token(&"INST", Kind::Inst, "010", 20, field(6, 4)),
    token(&"VALU", Kind::Valu, "011", 12, field(5, 3)),
    token(&"IMMEDIATE", Kind::Immediate, "1101", 12, field(6, 4)),
    token(&"IMMEDIATE_MASK", Kind::ImmediateMask, "00100", 24, field(7, 5)),
    token(&"READY", Kind::Ready, "10100", 24, field(7, 5)),
    token(&"NEW_PC", Kind::NewPc, "0100001", 64, field(10, 8)),
    token(&"ALU_EXEC", Kind::Inert, "1110", 8, field(5, 4)),
    token(&"MEM_EXEC", Kind::Inert, "1111", 8, field(5, 4)),
    token(&"WAVE_START", Kind::WaveStart, "01100", 32, field(6, 5)),
    token(&"WAVE_START_LONG", Kind::WaveStartLong, "11100", 48, field(6, 5)),
    token(&"WAVE_ALLOC", Kind::Inert, "00101", 20, field(7, 5)),
    token(&"WAVE_END", Kind::WaveEnd, "10101", 20, field(7, 5)),
    token(&"DATA", Kind::Data, "00110", 52, field(7, 5)),
    token(&"DATA_SHORT", Kind::DataShort, "10110", 28, field(7, 5)),
    token(&"UTILISATION", Kind::Inert, "0110001", 64, field(8, 7)),
    token(&"MISC", Kind::Misc, "1010001", 24, field(15, 7)),
    token(&"EVENT", Kind::Event, "01100001", 24, field(10, 8)),
    token(&"EVENT_SYNC", Kind::Inert, "11100001", 32, field(10, 8)),
    token(&"REG", Kind::Reg, "1001", 64, field(6, 4)),
    token(&"INITIATOR", Kind::Initiator, "1110001", 64, field(9, 7)),
];

const PLACE: PlaceFields =
    PlaceFields { array: flag(8), simd: field(10, 9), wgp: field(13, 11), slot: field(19, 15) };

pub(super) const FIELDS: Fields = Fields {
    header: HeaderFields {
        version: field(12, 7),
        simd: field(14, 13),
        wgp: field(17, 15),
        array: flag(19),
        dp_rate: field(31, 28),
        ..HeaderFields::ABSENT
    },
    timestamp: TimestampFields {
        kind: field(15, 14),
        value: field(63, 16),
        ..TimestampFields::ABSENT
    },
    inst: InstFields { slot: field(12, 8), code: field(19, 13) },
    valu: ValuFields { slot: field(11, 7), ..ValuFields::ABSENT },
    immediate: ImmediateFields { slot: field(11, 7) },
    mask: MaskFields { slots: field(23, 8) },
    new_pc: NewPcFields { slot: field(15, 11), dwords: field(61, 16) },
    start_place: PlaceFields {
        array: flag(7),
        simd: field(9, 8),
        wgp: field(12, 10),
        slot: field(17, 13),
    },
    launch: LaunchFields { pipe: field(22, 21), me: flag(23), count: field(31, 25) },
    long_launch: LongLaunchFields::ABSENT,
    end_place: PLACE,
    data_place: PLACE,
    data: DataFields { value: field(51, 20), ..DataFields::ABSENT },
    data_short: DataFields { value: field(27, 20), ..DataFields::ABSENT },
    misc: MiscFields {
        lost: flag(16),
        rinse: flag(17),
        save_context: flag(19),
        trace_stall_begin: flag(20),
        trace_stall_end: flag(21),
        didt_stall_begin: flag(22),
        didt_stall_end: flag(23),
        ..MiscFields::ABSENT
    },
    event: EventFields {
        bottom_of_pipe: flag(11),
        pipe: field(15, 14),
        me: field(17, 16),
        id: field(23, 18),
    },
    reg: RegFields {
        pipe: field(8, 7),
        me: field(10, 9),
        compute: flag(15),
        address: field(31, 16),
        value: field(63, 32),
    },
    initiator: InitiatorFields {
        pipe: field(15, 14),
        me: field(17, 16),
        kind: field(19, 18),
        value: field(51, 20),
    },
};

const CODES: &[CodeRange] = &[
    (0..=0, issue(Salu, 1)),
    (1..=2, issue(Smem, 1)), // read, write
    (3..=3, issue(Jump, 1)),
    (4..=4, issue(Next, 1)),
    (5..=5, action(Action::IndirectJump)),
    (6..=6, action(Action::Trap)),
    (7..=7, issue(Salu, 1)),    // not executed
    (8..=8, issue(Context, 1)), // fatal halt
    (9..=9, issue(Message, 1)),
    (10..=10, issue(Valu, 1)),
    (11..=11, issue(Valu, 4)), // transcendental
    (12..=12, issue(Valu, 1).times(Rate::DoublePrecision)),
    (13..=13, issue(Valu, 2).times(Rate::DoublePrecision)),
    (14..=14, issue(Valu, 4).times(Rate::DoublePrecision)),
    (15..=15, issue(Valu, 16).times(Rate::DoublePrecision)),
    (16..=17, issue(Valu, 1).times(Rate::DoublePrecision)),
    (18..=18, issue(Valu, 1)), // interpolation
    (19..=19, action(Action::Barrier)),
    (20..=21, action(Action::Nothing)),  // export
    (79..=102, action(Action::Nothing)), // other SIMD
    (30..=34, issue(Flat, 1).rising()),
    (35..=35, issue(Vmem, 1)),          // global read
    (36..=40, issue(Vmem, 1).rising()), // global write
    (41..=41, issue(Lds, 1)),           // read
    (42..=46, issue(Lds, 1).rising()),  // write
    (47..=48, issue(Vmem, 1).rising()), // buffer read
    (49..=54, issue(Vmem, 1).rising()), // buffer write
    (55..=66, issue(Vmem, 1).rising()), // image sample
    (68..=71, issue(Vmem, 1).rising()), // image read
    (72..=78, issue(Vmem, 2).rising()), // image write
    (103..=104, issue(Bvh, 8).rising()),
    (105..=106, issue(Bvh, 11).rising()),
    (110..=111, issue(Lds, 1)),  // direct load, parameter load
    (112..=113, issue(Salu, 1)), // sub-vector loop
    (117..=117, action(Action::TrapReturn)),
];
