//! Waves that do not fit: they are marked, and get only the PCs that can be trusted.

use wavesight_sqtt::Category::*;
use wavesight_sqtt::Generation::{self, Gfx9, Gfx11};
use wavesight_sqtt::MisfitCause::{self, NoAnchor, NoCode, WrongKind};
use wavesight_sqtt::{Class, Line};
use wavesight_synth::{Listing, Trace, gfx9};

use super::{Case, LOAD_ADDRESS};
use crate::support::{WAVE, decode_with, entries};

#[test]
fn gfx9_entries_that_changed_places_are_put_in_program_order() {
    let case = Case::new(Gfx9, "s_add; ds_read; v_add; s_load").issue(&[Salu, Valu, Lds, Smem]);
    let stitched = case.stitch();
    assert_eq!((&*stitched.lines, stitched.misfit), ("0 1 2 3", Some((1, Some(1), WrongKind))));
    assert_eq!(entries(&stitched.wave), "(8 SALU 0 4) (24 LDS 0 4) (16 VALU 0 4) (32 SMEM 0 4)");
}

#[test]
fn later_generations_never_reorder_entries() {
    let case = Case::new(Gfx11, "s_add; ds_read; v_add; s_load").issue(&[Salu, Valu, Lds, Smem]);
    let stitched = case.stitch();
    assert_eq!(stitched.misfit, Some((1, Some(1), WrongKind)));
    assert!(stitched.wave.instructions.is_sorted_by_key(|it| it.time));
}

#[test]
fn a_line_without_an_entry_is_skipped() {
    for &generation in Generation::ALL {
        let case = Case::new(generation, "v_add; s_add; ds_read; v_add; s_endpgm");
        let stitched = case.issue(&[Valu, Lds, Valu]).then(|it| it.end_program(WAVE)).stitch();
        assert_eq!((&*stitched.lines, stitched.misfit), ("0 2 3 4", Some((1, Some(1), WrongKind))));
    }
}

#[test]
fn skipping_stops_at_a_branch() {
    for &generation in Generation::ALL {
        let case = Case::new(generation, "v_add; s_cbranch_scc0 out; ds_read; out:; ds_read");
        let stitched = case.issue(&[Valu, Lds]).stitch();
        assert_eq!((&*stitched.lines, stitched.misfit), ("0 -", Some((1, Some(1), WrongKind))));
    }
}

#[test]
fn a_misfit_names_the_byte_at_which_its_token_starts() {
    for &generation in Generation::ALL {
        let mut case = Case::new(generation, "s_add; s_add; s_add; s_endpgm").issue(&[Salu, Salu]);
        let offset = case.trace.buffered_bytes() as u64;
        case.trace.issue(WAVE, Lds);
        let misfit = case.issue(&[Lds]).stitch().wave.misfit.unwrap();
        assert_eq!((misfit.index, misfit.offset), (2, offset), "{generation}");
    }
}

#[test]
fn the_walk_resumes_at_the_next_anchor() {
    let source = "v_add; s_branch 0; s_setpc_b64; ds_read; v_add";
    for &generation in Generation::ALL {
        let case = Case::new(generation, source).issue(&[Valu, Smem, Smem]).jump_to(3);
        let stitched = case.issue(&[Lds, Valu]).stitch();
        assert_eq!(stitched.lines, "0 - - - 3 4");
        assert_eq!(stitched.misfit, Some((1, Some(1), WrongKind)));
    }
}

#[test]
fn an_anchored_entry_is_checked_like_any_other() {
    for &generation in Generation::ALL {
        let stitched = Case::new(generation, "s_branch 0").issue(&[Lds]).stitch();
        assert_eq!((&*stitched.lines, stitched.misfit), ("-", Some((0, Some(0), WrongKind))));
    }
}

#[test]
fn entries_behind_a_jump_to_an_unknown_place_get_no_pc() {
    for &generation in Generation::ALL {
        let case = Case::new(generation, "s_setpc_b64; v_add").then(|it| it.indirect_jump(WAVE));
        let stitched = case.issue(&[Valu]).stitch();
        assert_eq!((&*stitched.lines, stitched.misfit), ("0 -", Some((1, None, NoAnchor))));
    }
}

#[test]
fn a_wave_without_an_entry_point_is_placed_from_its_first_jump() {
    for &generation in Generation::ALL {
        let case = Case::new(generation, "ds_read; v_add");
        let case = case.then(|it| it.end(WAVE).program(0).start(WAVE)).issue(&[Valu]).jump_to(0);
        let stitched = case.issue(&[Lds, Valu]).stitch_all().remove(1);
        assert_eq!((&*stitched.lines, stitched.misfit), ("- - 0 1", Some((0, None, NoAnchor))));
    }
}

#[test]
fn a_branch_out_of_the_program_keeps_its_pc_and_costs_no_other_wave() {
    for &generation in Generation::ALL {
        let case = Case::new(generation, "s_cbranch_scc0 100; v_add").issue(&[Jump, Valu]);
        let all = case.then(|it| it.end(WAVE).start(WAVE)).issue(&[Next, Valu]).stitch_all();
        assert!(all[0].lines.starts_with("0 -"), "{}", all[0].lines);
        let misfit = all[0].wave.misfit.unwrap();
        assert_eq!((misfit.index, misfit.cause), (1, NoCode));
        assert_eq!(misfit.pc.address, Listing::START + 404);
        assert_eq!((&*all[1].lines, all[1].misfit), ("0 1", None));
    }
}

#[test]
fn an_unfinished_entry_does_not_spoil_those_before_it() {
    let issue = gfx9::Token::issue(0, 0, gfx9::Status::Issued);
    let case = Case::new(Gfx9, "v_add; ds_read; v_add").issue(&[Valu, Lds]);
    let stitched = case.then(|it| it.put_gfx9(issue)).stitch();
    assert_eq!(stitched.lines, "0 1 -");
    assert_eq!(stitched.misfit, Some((2, Some(2), MisfitCause::Unfinished)));
}

#[test]
fn entries_behind_a_loss_get_no_pc_if_they_fit_in_several_places() {
    // The wave ran lines 0 to 4, and the entries of 1 and 2 were lost.
    for &generation in Generation::ALL {
        let case = Case::new(generation, "s_add; v_add; v_add; v_add; v_add; ds_read; s_setpc_b64");
        let stitched = case.issue(&[Salu]).then(Trace::lose_packets).issue(&[Valu, Valu]).stitch();
        assert!(stitched.wave.lost_data);
        assert_eq!(stitched.lines, "0 - -", "{generation}");
    }
}

#[test]
fn an_anchor_ends_the_doubt_of_a_loss() {
    for &generation in Generation::ALL {
        let case = Case::new(generation, "v_add; v_add; s_setpc_b64; ds_read; v_add");
        let case = case.issue(&[Valu]).then(Trace::lose_packets).jump_to(3).issue(&[Lds, Valu]);
        let lines = case.stitch().lines;
        assert!(["0 - 3 4", "0 2 3 4"].contains(&&*lines), "{generation}: {lines}");
    }
}

#[test]
fn a_program_of_endless_silent_or_empty_lines_does_not_hang_the_walk() {
    for line in
        [Line::new(4, Class::Silent), Line::new(0, Class::Silent), Line::new(0, Class::Unknown)]
    {
        let mut trace = Trace::new(Gfx11);
        trace.program(LOAD_ADDRESS).start(WAVE).at(8).issue(WAVE, Valu);
        let wave = decode_with(&trace.finish(), &mut |_| Some(line)).wave();
        assert!(wave.instructions[0].pc.is_null() && wave.misfit.is_some());
    }
}
