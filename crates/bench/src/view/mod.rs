//! The viewer on large captures: its first screen, its pans and zooms, and its memory.

mod browser;
mod frames;
mod server;

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};

use self::browser::Browser;
use self::server::{RequestCost, Server};
use crate::amplify::amplify;
use crate::{Bench, GFX12, GFX950, median};

const JOBS: usize = 2;
const GFX12_TIMES: u64 = 36_000;
const ROUNDS: usize = 3;
/// An element that the page has only once it shows the overview's figures.
const OVERVIEW: &str = ".tiles";
/// A large screen: its columns, and its tracks.
const SCREEN: &str = "width=1920&count=48";
/// Where each zoom is panned to, in parts of the whole dispatch.
const PLACES: [f64; 5] = [0.03, 0.27, 0.5, 0.71, 0.98];

pub fn run(bench: &Bench) -> Result<()> {
    println!("\nThe viewer on {JOBS} threads, with {SCREEN}");
    let mut browser = Browser::start()?;
    let gfx950 = |times| amplify(&bench.captures.join(GFX950), times, "");
    measure(bench, &mut browser, "gfx950, 1 GB", gfx950(300)?.path(), ROUNDS)?;
    measure(bench, &mut browser, "gfx950, 0.2 GB", gfx950(60)?.path(), 1)?;
    measure(bench, &mut browser, "gfx950, 3 GB", gfx950(900)?.path(), 1)?;
    let gfx12 = amplify(&bench.captures.join(GFX12), GFX12_TIMES, "")?;
    measure(bench, &mut browser, "gfx12, 1 GB", gfx12.path(), 1)
}

fn measure(
    bench: &Bench,
    browser: &mut Browser,
    name: &str,
    capture: &Path,
    rounds: usize,
) -> Result<()> {
    let (mut times, mut latest) = (Vec::new(), None);
    for _ in 0..rounds {
        drop(latest.take());
        let report = bench.report(capture, JOBS)?.seconds;
        let start = Instant::now();
        let server = Server::start(bench, capture, JOBS)?;
        browser.open(&server.url)?;
        browser.wait_for(OVERVIEW)?;
        let overview = start.elapsed().as_secs_f64();
        let dispatch = format!("dispatch={}", server.json("capture")?["costliest"]);
        server.json(&format!("tracks?{dispatch}"))?;
        times.push([report, overview, overview / report, start.elapsed().as_secs_f64() / report]);
        browser.open("about:blank")?;
        latest = Some((server, dispatch));
    }
    let (server, dispatch) = latest.context("no round")?;
    let [report, overview, ratio, timeline] =
        [0, 1, 2, 3].map(|at| median(times.iter().map(|one| one[at])));
    let instructions = &server.json(&format!("overview?{dispatch}"))?["report"]["instructions"];
    println!("{name}, {instructions} instructions in the costliest dispatch, median of {rounds}");
    println!("  report {report:.2} s; overview drawn {overview:.2} s, {ratio:.2} of report");
    println!("  timeline ready at {timeline:.2} of report");
    move_about(browser, &server, &dispatch)?;
    println!("  peak memory {:.0} MB", server.megabytes()?);
    Ok(())
}

/// Halves the span from the whole dispatch down to a few cycles, at several places.
fn move_about(browser: &mut Browser, server: &Server, dispatch: &str) -> Result<()> {
    let tracks = server.json(&format!("tracks?{dispatch}"))?;
    let (begin, end) = tracks["from"].as_i64().zip(tracks["to"].as_i64()).context("no span")?;
    let costs = server.json(&format!("costs?{dispatch}"))?;
    let hits = costs["hits"].as_array().into_iter().flatten().map(|hits| hits.as_u64());
    let row = hits.enumerate().max_by_key(|(_, hits)| *hits).context("no instruction")?.0;
    let (mut spans, mut closest) = (Vec::new(), Vec::new());
    for place in PLACES {
        // The zoom centres on an instruction, so that the closest views do not fall between two
        // waves.
        let at = begin + (place * (end - begin) as f64) as i64;
        let found =
            server.json(&format!("occurrence?{dispatch}&which=nearest&row={row}&at={at}"))?;
        let middle = found["begin"].as_i64().context("no instruction ran")?;
        closest.push(format!("{}-{}", middle - 8, middle + 8));
        let halves = std::iter::successors(Some(end - begin), |half| {
            Some(half / 2).filter(|&half| half >= 8)
        });
        spans.extend(halves.map(|half| format!("from={}&to={}", middle - half, middle + half)));
    }
    for (name, link) in [
        ("by wave", "view=trace&cycles"),
        ("by unit", "view=trace&rows=units&cycles"),
        ("whole GPU", "view=gpu&gpu_cycles"),
    ] {
        let mut times = Vec::new();
        for cycles in &closest {
            times.extend(frames::zoom_out(browser, &format!("{}#{link}={cycles}", server.url))?);
        }
        println!(
            "  pan or zoom to the drawn frame, {name}: {} turns, median {:.0} ms, slowest {:.0} ms",
            times.len(),
            median(times.iter().copied()),
            times.iter().copied().fold(0.0, f64::max),
        );
    }
    browser.open("about:blank")?;
    for (name, route) in [
        ("reply, by wave", format!("timeline?by=wave&{SCREEN}")),
        ("reply, by unit", format!("timeline?by=unit&{SCREEN}")),
        ("reply, whole GPU", format!("gpu?{SCREEN}")),
        ("costs of a span", "costs?measure=all".into()),
    ] {
        let costs = spans.iter().map(|span| server.time(&format!("{route}&{dispatch}&{span}")));
        let costs = costs.collect::<Result<Vec<_>>>()?;
        let most = |figure: fn(&RequestCost) -> f64| costs.iter().map(figure).fold(0.0, f64::max);
        println!(
            "  {name}: {} requests, median {:.1} ms, slowest {:.1} ms, largest {:.0} kB",
            costs.len(),
            median(costs.iter().map(|cost| cost.milliseconds)),
            most(|cost| cost.milliseconds),
            most(|cost| cost.kilobytes),
        );
    }
    Ok(())
}
