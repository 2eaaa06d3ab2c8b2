//! How a launch is laid out: its rounds, its classes of waves, their phase and their loads.

use wavesight_analysis::{
    Bound, BoundKind, Filling, LoadLatency, Round, Shares, Structure, WaveClass, WavePhase,
};

use crate::layout::{amount, bytes, count, number, share};

/// So many classes are named, and so many rounds each get their own figures.
const NAMED: usize = 3;

/// A subject and a sentence for each thing that there is to say.
pub fn facts(bound: &Bound, structure: &Structure) -> Vec<(&'static str, String)> {
    let shares =
        bound.shares.filter(|_| !matches!(bound.kind, BoundKind::Short | BoundKind::Unknown));
    let all = [
        (
            "Rounds",
            structure
                .filling
                .filter(|it| it.waves > 1 || it.unused_compute_units > 0)
                .map(|filling| rounds(&filling, structure)),
        ),
        ("Classes of waves", classes(&structure.wave_classes, structure.wave_classes_truncated)),
        ("Phase", structure.phase.map(phase)),
        ("Load latency", structure.load_latency.map(latency)),
        ("Busiest compute unit", shares.map(busy)),
    ];
    all.into_iter().filter_map(|(subject, text)| Some((subject, text?))).collect()
}

fn rounds(filling: &Filling, structure: &Structure) -> String {
    let text = format!("the traced engines run {} on {}", filling.launched(), filling.used());
    let life = |round: Round| amount(round.mean_wave_cycles.unwrap_or_default());
    match structure.outer_rounds() {
        Some([first, last]) => format!(
            "{text}, in {:.2} rounds. Waves live {} cycles in the first, and {} in the last, which has {}.",
            filling.rounds,
            life(first),
            life(last),
            count(last.compute_units, "unit"),
        ),
        None if filling.rounds >= 1.05 => {
            format!("{text}, in about {} rounds.", amount(filling.rounds))
        }
        None if structure.rounds.len() > 1 => text + ".",
        None => text + ", in one round.",
    }
}

fn classes(classes: &[WaveClass], has_more: bool) -> Option<String> {
    let each = classes.iter().take(NAMED).map(|class| {
        let instructions = count(class.instructions_per_wave.round() as u64, "instruction");
        format!(
            "{} of {instructions} ({} of wave time)",
            count(class.waves, "wave"),
            share(class.share)
        )
    });
    let more = if has_more || classes.len() > NAMED { "; and others" } else { "" };
    (classes.len() > 1 || has_more).then(|| format!("{}{more}.", Vec::from_iter(each).join("; ")))
}

fn phase(phase: WavePhase) -> String {
    let sample = phase
        .is_sampled
        .then(|| format!(", in a sample of {}", count(phase.iterations, "iteration")));
    format!(
        "the waves of a SIMD are {:.2} of a period apart in the main loop{} (0 is in step, 0.5 in turns).",
        phase.median,
        sample.unwrap_or_default()
    )
}

fn latency(LoadLatency { cycles, bytes_in_flight_per_wave, .. }: LoadLatency) -> String {
    let range = (cycles.least < cycles.most)
        .then(|| format!(" on average ({} to {})", number(cycles.least), number(cycles.most)));
    let flight = (bytes_in_flight_per_wave >= 1.0)
        .then(|| format!("; a wave then has {} in flight", bytes(bytes_in_flight_per_wave)));
    format!(
        "{}{} where a wait blocked{}.",
        count(cycles.mean.round() as u64, "cycle"),
        range.unwrap_or_default(),
        flight.unwrap_or_default()
    )
}

fn busy(shares: Shares) -> String {
    let units = shares
        .units()
        .into_iter()
        .filter(|&(_, busy)| busy >= 0.0005)
        .map(|(unit, busy)| format!("{unit} {}", share(busy)));
    let memory = [("memory queue full", shares.full), ("no request outstanding", shares.idle)]
        .into_iter()
        .filter(|&(_, part)| part >= 0.0005)
        .map(|(name, part)| format!("{name} {}", share(part)));
    Vec::from_iter(units.chain(memory)).join(", ") + "."
}
