//! The category and cycles of every instruction code.

use std::ops::RangeInclusive;

use wavesight_sqtt::Generation;
use wavesight_synth::Trace;
use wavesight_synth::rdna::{Header, Token};

use crate::support::{RDNA, WAVE, decode, entries};

/// Codes, and what they are on gfx10, gfx11, gfx12 and MI400. `+` counts up along the codes, and
/// `o` marks the other SIMD. Double precision takes 8 cycles (1 on MI400), or 32 when derated.
/// An empty cell is an unknown code.
const CODES: &[(RangeInclusive<u16>, [&str; 4])] = &[
    (0..=0, ["SALU 1"; 4]),
    (1..=2, ["SMEM 1"; 4]),
    (3..=3, ["JUMP 1"; 4]),
    (4..=4, ["NEXT 1"; 4]),
    (5..=5, ["SALU 1"; 4]),
    (6..=6, ["CONTEXT 1"; 4]),
    (7..=7, ["SALU 1"; 4]),
    (8..=8, ["CONTEXT 1"; 4]),
    (9..=9, ["MESSAGE 1"; 4]),
    (10..=10, ["VALU 1", "VALU 8", "VALU 1", "VALU 1"]),
    (11..=11, ["VALU 4"; 4]),
    (12..=12, ["VALU 8", "VALU 1", "VALU 1", "VALU 1"]),
    (13..=13, ["VALU 16", "VALU 2", "VALU 2", "VALU 2"]),
    (14..=14, ["VALU 32", "VALU 4", "VALU 4", "VALU 4"]),
    (15..=15, ["VALU 128", "VALU 8", "VALU 16", "VALU 16"]),
    (16..=16, ["VALU 8", "VALU 1", "", "VALU 32"]),
    (17..=17, ["VALU 8", "VALU 1", "", "VALU 8"]),
    (18..=18, ["VALU 1"; 4]),
    (19..=19, ["IMMED 1"; 4]),
    (20..=21, ["nothing"; 4]),
    (26..=27, ["", "", "", "FLAT 1 +"]),
    (28..=29, ["", "FLAT 2 +", "FLAT 2 +", "FLAT 2 +"]),
    (30..=32, ["FLAT 1 +", "FLAT 4 +", "FLAT 4 +", "FLAT 4 +"]),
    (33..=34, ["FLAT 4 +", "VMEM 1 +", "VMEM 1 +", "VMEM 1 +"]),
    (35..=35, ["VMEM 1"; 4]),
    (36..=40, ["VMEM 1 +", "VMEM 2 +", "VMEM 2 +", "VMEM 2 +"]),
    (41..=41, ["LDS 1"; 4]),
    (42..=46, ["LDS 1 +"; 4]),
    (47..=48, ["VMEM 1 +"; 4]),
    (49..=54, ["VMEM 1 +"; 4]),
    (55..=66, ["VMEM 1 +"; 4]),
    (68..=71, ["VMEM 1 +"; 4]),
    (72..=78, ["VMEM 2 +"; 4]),
    (79..=79, ["nothing"; 4]),
    (80..=84, ["nothing", "LDS 1 + o", "LDS 1 + o", "LDS 1 + o"]),
    (85..=89, ["nothing", "FLAT 2 + o", "FLAT 2 + o", "FLAT 2 + o"]),
    (90..=101, ["nothing", "VMEM 1 + o", "nothing", "nothing"]),
    (102..=102, ["nothing"; 4]),
    (103..=104, ["BVH 8 +"; 4]),
    (105..=106, ["BVH 11 +"; 4]),
    (107..=107, ["", "", "", "nothing"]),
    (110..=111, ["LDS 1"; 4]),
    (112..=113, ["SALU 1", "SALU 1", "", ""]),
    (114..=114, ["", "SALU 1", "SALU 1", "SALU 1"]),
    (115..=116, ["", "VALU 1 +", "VALU 1 +", "VALU 1 +"]),
    (117..=117, ["nothing"; 4]),
    (118..=118, ["", "LDS 6", "BVH 6", ""]),
    (119..=119, ["", "LDS 6 o", "LDS 6 o", "LDS 6 o"]),
    (120..=120, ["", "", "LDS 10 o", "LDS 10 o"]),
    (121..=121, ["", "", "BVH 10", ""]),
    (122..=122, ["", "", "MESSAGE 1", "MESSAGE 1"]),
    (135..=137, ["", "", "SALU 1", "SALU 1"]),
    (138..=138, ["", "", "MESSAGE 1", "MESSAGE 1"]),
    (140..=140, ["", "", "VALU 8", ""]),
    (141..=141, ["", "", "VALU 16", ""]),
    (142..=142, ["", "", "VALU 32", ""]),
    (143..=143, ["", "", "VALU 64", ""]),
    (146..=146, ["", "", "VALU 8", ""]),
    (147..=147, ["", "", "VALU 32", ""]),
    (150..=151, ["", "", "SMEM 1", "SMEM 1"]),
    (152..=152, ["", "", "SALU 3", "SALU 3"]),
    (153..=153, ["", "", "VALU 1", "VALU 1"]),
    (155..=155, ["", "", "SALU 2", "SALU 2"]),
    (156..=156, ["", "", "SALU 5", "SALU 5"]),
    (157..=158, ["", "", "", "VMEM 1"]),
    (159..=160, ["", "", "", "VMEM 1 +"]),
    (161..=162, ["", "", "", "VMEM 2 +"]),
    (163..=163, ["", "", "", "VMEM 5"]),
    (169..=169, ["", "", "", "VALU 1"]),
    (170..=171, ["", "", "", "VMEM 1"]),
    (172..=172, ["", "", "", "nothing"]),
    (173..=173, ["", "", "", "LDS 1"]),
    (174..=174, ["", "", "", "MESSAGE 1"]),
    (175..=175, ["", "", "", "VALU 16"]),
    (176..=176, ["", "", "", "VALU 32"]),
    (177..=177, ["", "", "", "VALU 16"]),
    (178..=178, ["", "", "", "VALU 8"]),
    (179..=179, ["", "", "", "VALU 16"]),
    (180..=180, ["", "", "", "VALU 1"]),
    (181..=181, ["", "", "", "VALU 4"]),
    (182..=182, ["", "", "", "VALU 2"]),
    (183..=183, ["", "", "", "nothing"]),
    (184..=184, ["", "", "", "VALU 4"]),
    (187..=187, ["", "", "", "VALU 32"]),
    (188..=221, ["", "", "VMEM 1 + o", "VMEM 1 + o"]),
    (222..=511, ["", "", "VMEM 1 +", "VMEM 1 +"]),
];

#[test]
fn every_code_has_its_category_and_cycles() {
    for ((column, generation), codes) in RDNA.into_iter().enumerate().zip([128, 128, 256, 512]) {
        for code in 0..codes {
            let row = CODES.iter().find(|(range, _)| range.contains(&code));
            let (step, cell) = row.map_or((0, ""), |(r, cells)| (code - r.start(), cells[column]));
            let expected = match cell.split_whitespace().collect::<Vec<_>>()[..] {
                [category, cycles, ref marks @ ..] => {
                    let step = if marks.contains(&"+") { step } else { 0 };
                    let cycles = cycles.parse::<u16>().unwrap() + step;
                    if marks.contains(&"o") {
                        format!("other {category} of 0 at 10 for {cycles}")
                    } else {
                        format!("(10 {category} 0 {cycles})")
                    }
                }
                ["nothing"] => String::new(),
                _ => format!("(10 UNFINISHED 0 1) of unknown code {code}"),
            };
            assert_eq!(meaning(generation, code), expected, "{generation} code {code}");
        }
    }
}

fn meaning(generation: Generation, code: u16) -> String {
    let header = Header { dp_rate: 4, dp_derate: 2, ..Header::default() };
    let mut trace = Trace::rdna(generation, header);
    let bytes = trace.start(WAVE).at(10).put_rdna(Token::Inst { slot: 0, code }).finish();
    let decoded = decode(&bytes);
    match decoded.other_simd[..] {
        [it] => {
            format!("other {} of {} at {} for {}", it.category.name(), it.cu, it.time, it.cycles)
        }
        _ => {
            let wave = decoded.wave();
            let unknown = wave.unknown_code.map(|one| format!(" of unknown code {}", one.code));
            entries(&wave) + &unknown.unwrap_or_default()
        }
    }
}
