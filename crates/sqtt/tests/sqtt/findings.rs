//! Inputs on which fuzzing once found a fault.

use wavesight_sqtt::{Category, Generation, Scanner};
use wavesight_synth::{Queue, Trace, register};

use crate::support::{WAVE, decode, pc};

#[test]
fn an_mi400_nop_may_have_any_upper_half() {
    let mut trace = Trace::new(Generation::Mi400);
    let mut bytes = Vec::new();
    trace.start(WAVE).drain_to(&mut bytes).unwrap();
    bytes.extend([0x70; 200]);
    bytes.extend(trace.at(9).issue(WAVE, Category::Lds).finish());
    let entries = decode(&bytes).wave().instructions;
    assert_eq!(
        Vec::from_iter(entries.iter().map(|it| (it.time, it.category))),
        [(9, Category::Lds)]
    );
}

#[test]
fn a_cut_in_the_middle_of_a_marker_keeps_its_object() {
    let (loader, launcher) = (Queue { me: 1, pipe: 2 }, Queue::default());
    // Id 7, a size and an address, and the packet that completes the load.
    let words = [0x504, 7, 0x104, 0x1000, 0x204, 0x4000, 0x004, 0];
    for &generation in Generation::ALL {
        for written in 0..words.len() {
            let mut trace = Trace::new(generation);
            trace.enable_userdata().on(loader).userdata(register::USERDATA2, &words[..written]);
            trace.on(launcher).dispatch();
            trace.on(loader).userdata(register::USERDATA2, &words[written..]);
            let trace = trace.on(launcher).program(0x4100).dispatch().finish();
            let start = decode(&trace).dispatches[0].offset as usize;
            let cut = Scanner::new(&trace).unwrap().cut(&trace, start..trace.len()).to_vec();
            assert_eq!(decode(&cut).dispatches[1].entry, pc(7, 0x100), "{generation}, {written}");
        }
    }
}

#[test]
fn a_scan_refuses_a_header_that_is_other_tokens() {
    let mut trace = Trace::new(Generation::Gfx11).program(0x1000).dispatch().finish();
    trace[0] = 0xDB;
    assert_eq!(Generation::detect(&trace), Ok(Generation::Gfx11));
    assert!(matches!(Scanner::new(&trace), Err(wavesight_sqtt::Error::NotATrace { .. })));
}

#[test]
fn a_cut_does_not_bring_back_an_object_that_was_displaced() {
    // Objects 7 and 8 are loaded at one address, and 8 is unloaded.
    let load = |id| [0x504, id, 0x104, 0x1000, 0x204, 0x4000, 0x004, 0];
    let words = [&load(7)[..], &load(8), &[0x004, 1]].concat();
    let mut trace = Trace::new(Generation::Gfx9);
    trace.enable_userdata().userdata(register::USERDATA2, &words);
    let trace = trace.program(0x4100).dispatch().finish();
    let launch = decode(&trace).dispatches[0];
    let cut = Scanner::new(&trace).unwrap().cut(&trace, launch.offset as usize..trace.len());
    assert_eq!([launch.entry, decode(&cut.to_vec()).dispatches[0].entry], [pc(0, 0x4100); 2]);
}
