//! The part of the work on one file that no second thread can share: its survey.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use wavesight_capture::{Capture, Options};
use wavesight_sqtt::{Outline, Record, Survey};

use crate::amplify::amplify;
use crate::arithmetic::arithmetic_loop;
use crate::{Bench, GFX11, GFX12, GFX950, median};

const ROUNDS: usize = 5;
const PART_BYTES: usize = 8 << 20;

pub fn run(bench: &Bench) -> Result<()> {
    println!(
        "\nThe survey of one file, as a share of `report` on one thread; median of {ROUNDS} rounds"
    );
    for (name, capture, times) in
        [("gfx950", GFX950, 30), ("gfx11", GFX11, 2000), ("gfx12", GFX12, 2000)]
    {
        let folder = amplify(&bench.captures.join(capture), times, "shader_engine_0_")?;
        show(bench, &format!("captured {name}"), folder.path())?;
    }
    for target in ["gfx1030", "gfx1250"] {
        show(bench, &format!("simulated {target}"), arithmetic_loop(target, 8000, 100)?.0.path())?;
    }
    Ok(())
}

fn show(bench: &Bench, name: &str, folder: &Path) -> Result<()> {
    let capture = Capture::open(&[folder.to_owned()], &Options::default())?;
    let run = &capture.runs()[0];
    let trace = std::fs::read(run.traces()[0].path())?;
    let survey = |outlines: usize| -> Result<f64> {
        let mut survey = Survey::new(&trace, PART_BYTES)?;
        for start in (0..trace.len()).step_by(PART_BYTES).take(outlines) {
            survey.add_outline(Outline::of(&trace, start..start + PART_BYTES));
        }
        let (start, mut ignore) = (Instant::now(), |_: Record<'_>| ControlFlow::Continue(()));
        while survey.next_part(&mut run.code(), &mut ignore).is_some() {}
        survey.finish()?;
        Ok(start.elapsed().as_secs_f64())
    };
    let round = |_| {
        let report = bench.report(folder, 1)?.seconds;
        Ok([survey(usize::MAX)? / report, survey(0)? / report])
    };
    let rounds = (0..ROUNDS).map(round).collect::<Result<Vec<_>>>()?;
    let [with, without] = [0, 1].map(|way| 100.0 * median(rounds.iter().map(|round| round[way])));
    println!(
        "{name}, {:.0} MB: {with:.1}%, or {without:.1}% without outlines",
        trace.len() as f64 / 1e6
    );
    Ok(())
}
