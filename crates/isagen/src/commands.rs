//! Hands jobs to workers, prints what they found, and judges it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use wavesight_isa::{Disassembler, Target};

use crate::job::Job;
use crate::{bench, corpus, differential, worker};

const MIN_AGREEMENT: f64 = 0.999;

/// The targets that LLVM has a name of their own for.
pub fn llvm_targets() -> impl Iterator<Item = Target> {
    Target::all().filter(|target| target.name() == target.llvm_cpu())
}

/// Derives every table file, and gives its path and text to `deliver`.
fn derive_tables(deliver: impl Fn(&Path, &str) -> Result<()> + Sync) -> Result<()> {
    BTreeSet::from_iter(llvm_targets().map(Target::table)).into_par_iter().try_for_each(|table| {
        let targets = llvm_targets().filter(|target| target.table() == table);
        let text: String = worker::run(&Job::Learn {
            targets: targets.map(|target| target.to_string()).collect(),
        })?;
        let name = format!("../isa/tables/{table}.json");
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
        deliver(&path, &text).with_context(|| path.display().to_string())
    })
}

pub fn generate() -> Result<()> {
    derive_tables(|path, text| Ok(fs::write(path, text)?))
}

pub fn check() -> Result<()> {
    derive_tables(|path, text| {
        ensure!(fs::read_to_string(path)? == text, "out of date; run `isagen generate`");
        println!("{} is current", path.display());
        Ok(())
    })
}

pub fn compare(targets: &[Target], seed: u64, samples: usize, show: usize) -> Result<()> {
    let run =
        |target: &Target| worker::run(&Job::Compare { target: target.to_string(), seed, samples });
    let outcomes: Vec<differential::Outcome> =
        targets.par_iter().map(run).collect::<Result<_>>()?;
    let mut failed: Vec<&Target> = Vec::new();
    println!("| Target | Opcodes | Words | Equal text | Blind words | Equal text | Wrong sizes |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (target, differential::Outcome { opcodes, operands, blind }) in
        targets.iter().zip(&outcomes)
    {
        let [by_opcode, blindly] = [operands, blind]
            .map(|tally| format!("{} | {:.3}%", tally.accepted, 100.0 * tally.agreement()));
        let wrong_sizes = operands.wrong_sizes + blind.wrong_sizes;
        println!("| {target} | {opcodes} | {by_opcode} | {blindly} | {wrong_sizes} |");
        let passes = [operands, blind].iter().all(|tally| {
            tally.wrong_sizes + tally.wrong_lines == 0 && tally.agreement() >= MIN_AGREEMENT
        });
        for tally in [operands, blind] {
            tally.show_differences(target.name(), if passes { show } else { show.max(5) });
        }
        failed.extend((!passes).then_some(target));
    }
    ensure!(failed.is_empty(), "these targets differ too much from LLVM: {failed:?}");
    Ok(())
}

pub fn show(target: Target, dwords: &[u32]) -> Result<()> {
    let code: Vec<u8> = dwords.iter().flat_map(|dword| dword.to_le_bytes()).collect();
    let mut text = String::new();
    let size = Disassembler::new(target)
        .write_text(&code, &mut text)
        .context("the instruction needs more dwords")?;
    println!("ours: {size} bytes, {text}");
    match worker::run::<Option<(u32, String)>>(&Job::Read { target: target.to_string(), code })? {
        Some((size, text)) => println!("LLVM: {size} bytes, {text}"),
        None => println!("LLVM: rejected"),
    }
    Ok(())
}

pub fn corpus(paths: Vec<PathBuf>) -> Result<()> {
    let outcomes: Vec<corpus::Outcome> = worker::run(&Job::Corpus { paths })?;
    let mut differences = 0;
    println!("| Target | Sections | Instructions | Unknown | Texts compared | Differences |");
    println!("|---|--:|--:|--:|--:|--:|");
    for corpus::Outcome { target, sections, instructions, unknown, tally } in outcomes {
        println!(
            "| {target} | {sections} | {instructions} | {unknown} | {} | {} |",
            tally.clean,
            tally.wrong()
        );
        tally.show_differences(&target, 20);
        ensure!(tally.clean > 0, "LLVM accepts no {target} instruction");
        differences += tally.wrong();
    }
    ensure!(differences == 0, "{differences} instructions differ from LLVM's");
    Ok(())
}

pub fn bench(paths: Vec<PathBuf>) -> Result<()> {
    let timings: Vec<bench::Timing> = worker::run(&Job::Bench { paths })?;
    println!(
        "| Target | Instructions | LLVM, ns | `write_text`, ns | Ratio | `line`, ns | First use, ms |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for bench::Timing { target, instructions, llvm, text, line, first_use } in timings {
        let each = |total: Duration| total.as_secs_f64() * 1e9 / instructions as f64;
        let (ratio, first_use) = (llvm.div_duration_f64(text), first_use.as_secs_f64() * 1e3);
        let [llvm, text, line] = [llvm, text, line].map(each);
        println!(
            "| {target} | {instructions} | {llvm:.0} | {text:.0} | {ratio:.1} | {line:.0} | {first_use:.1} |"
        );
    }
    Ok(())
}
