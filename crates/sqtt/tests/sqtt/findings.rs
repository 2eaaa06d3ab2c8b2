//! Inputs on which fuzzing once found a fault.

use wavesight_sqtt::{Category, Generation};
use wavesight_synth::Trace;

use crate::support::{WAVE, decode};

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
