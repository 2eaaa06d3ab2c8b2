//! RDNA 4, as changes to gfx11.

use super::gfx11::{self, GFX11};
use super::vocabulary::*;

pub(super) static GFX12: Format = Format {
    generation: Generation::Gfx12,
    rows: ROWS,
    shuffles: Shuffles::new(&ROWS, &QUIRKS),
    fields: FIELDS,
    codes: with_codes(GFX11.codes, CODES),
    units: GFX11.units,
    quirks: QUIRKS,
};

const QUIRKS: Quirks = Quirks {
    ready_is_late: false,
    barrier_lasts: false,
    merges_realtime: [true, false],
    long_start_has_extras: true,
    new_pc_tail_shift: 2,
    ..GFX11.quirks
};

const ROWS: [TokenLayout; 256] = with_tokens(GFX11.rows, TOKENS);

const TOKENS: &[Prefix] = &[
    token(&"TIMESTAMP", Kind::Timestamp, "0000001", 64, NO_DELTA),
    token(&"INST", Kind::Inst, "010", 20, field(5, 3)),
    token(&"NEW_PC", Kind::NewPc, "0100001", 72, field(10, 8)),
    token(&"WAVE_START_LONG", Kind::WaveStartLong, "11100", 40, field(6, 5)),
    token(&"WAVE_ALLOC", Kind::Inert, "00101", 24, field(7, 5)),
    token(&"DATA", Kind::Data, "0000110", 56, field(9, 7)),
    token(&"DATA_SHORT", Kind::DataShort, "1000110", 32, field(9, 7)),
    token(&"POPCOUNT_1", Kind::Inert, "1100110", 24, field(9, 7)),
    token(&"POPCOUNT_3", Kind::Inert, "010110", 48, field(8, 6)),
];

pub(super) const FIELDS: Fields = Fields {
    header: HeaderFields {
        dp_derate: field(35, 33),
        double_buffered: flag(43),
        no_barrier_wait: flag(59),
        ..gfx11::FIELDS.header
    },
    timestamp: TimestampFields {
        realtime: flag(7),
        value: field(63, 12),
        ..gfx11::FIELDS.timestamp
    },
    inst: InstFields { slot: field(11, 7), code: field(19, 12) },
    new_pc: NewPcFields { dwords: field(70, 16), ..gfx11::FIELDS.new_pc },
    start_place: PlaceFields {
        wgp: field(13, 10),
        slot: field(19, 15),
        ..gfx11::FIELDS.start_place
    },
    launch: LaunchFields { pipe: field(21, 20), me: flag(22), ..gfx11::FIELDS.launch },
    long_launch: LongLaunchFields { other_form: flag(32), workgroup: field(37, 33) },
    end_place: PlaceFields { wgp: field(14, 11), ..gfx11::FIELDS.end_place },
    data_place: PlaceFields {
        array: flag(10),
        simd: field(12, 11),
        wgp: field(16, 13),
        slot: field(21, 17),
    },
    data: DataFields { value: field(53, 22), origin: field(55, 54), ..DataFields::ABSENT },
    data_short: DataFields { value: field(29, 22), origin: field(31, 30), ..DataFields::ABSENT },
    ..gfx11::FIELDS
};

const CODES: &[CodeRange] = &[
    (10..=10, issue(Valu, 1)),
    (15..=15, issue(Valu, 16)),
    (16..=17, Code::UNLISTED),
    (90..=101, action(Action::Nothing)),
    (112..=113, Code::UNLISTED),
    (118..=118, issue(Bvh, 6)), // ray-tracing stack
    (120..=120, other(Lds, 10)),
    (121..=121, issue(Bvh, 10)),    // ray-tracing stack
    (122..=122, issue(Message, 1)), // barrier signal
    (135..=137, issue(Salu, 1)),    // register allocation, lock, unlock
    (138..=138, issue(Message, 1)), // barrier join
    (140..=140, issue(Valu, 8)),    // matrix multiplications
    (141..=141, issue(Valu, 16)),
    (142..=142, issue(Valu, 32)),
    (143..=143, issue(Valu, 64)),
    (146..=146, issue(Valu, 1).times(Rate::DoublePrecision)),
    (147..=147, issue(Valu, 1).times(Rate::Derated)),
    (150..=151, issue(Smem, 1)), // prefetch
    (152..=152, issue(Salu, 3)), // floating point
    (153..=153, issue(Valu, 1)), // scalar transcendental
    (155..=155, issue(Salu, 2)),
    (156..=156, issue(Salu, 5)),
    (188..=221, other(Vmem, 1).rising()),
    (222..=255, issue(Vmem, 1).rising()), // block store
];
