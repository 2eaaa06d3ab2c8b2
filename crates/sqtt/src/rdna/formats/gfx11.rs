//! RDNA 3 and 3.5, as changes to gfx10.

use super::gfx10::{self, GFX10};
use super::vocabulary::*;

pub(super) static GFX11: Format = Format {
    generation: Generation::Gfx11,
    rows: ROWS,
    shuffles: Shuffles::new(&ROWS, &QUIRKS),
    fields: FIELDS,
    codes: with_codes(GFX10.codes, CODES),
    units: GFX10.units,
    quirks: QUIRKS,
};

const QUIRKS: Quirks =
    Quirks { timestamp_has_kind: false, compute_is_userdata: false, ..GFX10.quirks };

const ROWS: [TokenLayout; 256] = with_tokens(GFX10.rows, TOKENS);

const TOKENS: &[Prefix] = &[
    token(&"TIMESTAMP", Kind::Timestamp, "0000001", 48, NO_DELTA),
    token(&"UTILISATION", Kind::Inert, "0110001", 48, field(8, 7)),
];

pub(super) const FIELDS: Fields = Fields {
    header: HeaderFields { dp_rate: field(30, 28), ..gfx10::FIELDS.header },
    timestamp: TimestampFields {
        lost: flag(8),
        realtime: flag(9),
        value: field(47, 12),
        ..TimestampFields::ABSENT
    },
    data: DataFields { not_data: flag(14), ..gfx10::FIELDS.data },
    data_short: DataFields { not_data: flag(14), ..gfx10::FIELDS.data_short },
    misc: MiscFields { lost: Field::ABSENT, spm_sample: flag(16), ..gfx10::FIELDS.misc },
    ..gfx10::FIELDS
};

const CODES: &[CodeRange] = &[
    (10..=10, issue(Valu, 1).times(Rate::DoublePrecision)),
    (12..=13, issue(Valu, 1).rising()),
    (14..=14, issue(Valu, 4)),
    (15..=15, issue(Valu, 1).times(Rate::DoublePrecision)),
    (16..=17, issue(Valu, 1)),
    (28..=32, issue(Flat, 2).rising()),
    (33..=34, issue(Vmem, 1).rising()), // global read
    (35..=40, issue(Vmem, 1).rising()), // global write
    (80..=84, other(Lds, 1).rising()),
    (85..=89, other(Flat, 2).rising()),
    (90..=101, other(Vmem, 1).rising()),
    (114..=114, issue(Salu, 1)),          // write to EXEC
    (115..=116, issue(Valu, 1).rising()), // write to EXEC
    (118..=118, issue(Lds, 6)),           // ray-tracing stack
    (119..=119, other(Lds, 6)),
];
