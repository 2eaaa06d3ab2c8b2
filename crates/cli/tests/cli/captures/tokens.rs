//! `tokens`.

use wavesight_sqtt::Generation;
use wavesight_synth::{Trace, place};

use super::*;

#[test]
fn tokens_have_offsets_times_and_fields() {
    for &generation in Generation::ALL {
        let lab = Lab::new();
        lab.write("a.att", Trace::new(generation).at(400).start(place(0, 1, 5)).finish());
        let all = lab.json(0, &["tokens", "a.att"]);
        let start = all["tokens"]
            .as_array()
            .unwrap()
            .iter()
            .find(|one| one["name"] == "WAVE_START")
            .unwrap();
        assert_eq!((number(&start["time_cycles"]), number(&start["fields"]["slot"])), (400, 5));

        let from = start["byte_offset"].to_string();
        assert_mentions(
            lab.run(0, &["tokens", "a.att", "--from", &from]).out,
            &[" 400  WAVE_START", "slot=5"],
        );
        assert_eq!(all["tokens_truncated"], false);
        assert_eq!(lab.json(0, &["tokens", "a.att", "--top", "0"])["tokens_truncated"], true);
    }
}

#[test]
fn the_tokens_before_a_cut_or_damage_are_listed() {
    let lab = Lab::new();
    lab.record("", &kernel("gemm"));
    lab.edit(TRACE, |trace| trace.truncate(1001));
    let printed = lab.run(0, &["tokens", TRACE]);
    assert_mentions(printed.err, &[TRACE, "ends at byte 1001"]);
    lab.edit(TRACE, |trace| trace.resize(2000, 0xF3));
    let damaged = lab.run(1, &["tokens", TRACE]);
    assert_mentions(damaged.err, &[TRACE, "damaged at byte 10"]);
    assert!(printed.out.lines().count() > 100 && damaged.out.starts_with(&printed.out));
}
