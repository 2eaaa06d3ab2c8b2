//! One thread, through the C interface: our library against the peer, and against a bare walk.

use std::hint::black_box;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wavesight_capture::{Capture, Options, Run};
use wavesight_sqtt::{Decoder, Record, Scanner, Tokens};

use crate::amplify::amplify;
use crate::client::{Client, Listing};
use crate::{Bench, GFX11, GFX12, GFX950, median};

const ROUNDS: usize = 9;

/// A capture in memory.
struct Workload {
    capture: Capture,
    traces: Vec<Vec<u8>>,
    listing: Listing,
}

impl Workload {
    fn load(path: &Path) -> Result<Self> {
        let capture = Capture::open(&[path.to_owned()], &Options::default())?;
        ensure!(capture.runs().len() == 1, "{} must hold one dispatch", path.display());
        let traces = capture.runs()[0].traces().iter().map(|trace| std::fs::read(trace.path()));
        Ok(Self { traces: traces.collect::<Result<_, _>>()?, capture, listing: Listing::new() })
    }

    fn run(&self) -> &Run {
        &self.capture.runs()[0]
    }

    /// Seconds to decode every trace with `client`.
    fn time(&mut self, client: &Client) -> Result<f64> {
        let (code, start) = (self.capture.runs()[0].code(), Instant::now());
        let counts = self.traces.iter().map(|trace| client.decode(trace, code, &mut self.listing));
        ensure!(counts.sum::<Result<u64>>()? > 0, "the library delivered no instruction");
        Ok(start.elapsed().as_secs_f64())
    }

    fn time_each(&self, mut work: impl FnMut(usize, &[u8]) -> Result<()>) -> Result<f64> {
        let start = Instant::now();
        self.traces.iter().enumerate().try_for_each(|(index, trace)| work(index, trace))?;
        Ok(start.elapsed().as_secs_f64())
    }
}

/// Seconds for `library` to decode `capture`, with the traces and the listing already in memory.
pub fn time_once(library: &Path, capture: &Path) -> Result<f64> {
    let (mut workload, client) = (Workload::load(capture)?, Client::load(library)?);
    let first = workload.time(&client)?;
    // Making the listing is lost in the time of a large capture, but not of a small one.
    if first < 1.0 { workload.time(&client) } else { Ok(first) }
}

/// The nibbles in the token that starts with each byte, and the nibble of the first token.
fn token_lengths(trace: &[u8]) -> Result<([u8; 256], usize)> {
    let (mut lengths, mut start) = ([2; 256], None);
    for token in Tokens::new(trace)? {
        let token = token?;
        start.get_or_insert(2 * token.offset as usize);
        let prefix_bits = token.bits.min(8);
        for byte in (token.raw() as u8..=255).step_by(1 << prefix_bits) {
            lengths[usize::from(byte)] = token.bits / 4;
        }
    }
    Ok((lengths, start.context("the trace has no token")?))
}

/// Steps from token to token and does nothing else: the limit of a decoder that takes them singly.
fn walk(trace: &[u8], &(lengths, mut nibble): &([u8; 256], usize)) -> usize {
    while let Some(&[low, high]) = trace.get(nibble / 2..nibble / 2 + 2) {
        let byte = (u16::from_le_bytes([low, high]) >> (4 * (nibble % 2))) as u8;
        nibble += usize::from(lengths[usize::from(byte)]);
    }
    nibble
}

pub fn run(bench: &Bench) -> Result<()> {
    let ours =
        Client::load(&bench.build.join(libloading::library_filename("rocprof_trace_decoder")))?;
    let peer = Client::load(&bench.peer)?;
    println!("\nOne thread: speed over the peer's, median of {ROUNDS} interleaved rounds");
    println!(
        "{:8} {:>5} {:>10} {:>10} {:>10} {:>10} {:>10} {:>10}",
        "", "MB", "peer MB/s", "our MB/s", "ours", "no vectors", "token walk", "quick scan"
    );
    for (name, capture, times) in
        [("gfx950", GFX950, 10), ("gfx11", GFX11, 500), ("gfx12", GFX12, 500)]
    {
        let folder = amplify(&bench.captures.join(capture), times, "")?;
        let mut workload = Workload::load(folder.path())?;
        let lengths =
            workload.traces.iter().map(|trace| token_lengths(trace)).collect::<Result<Vec<_>>>()?;
        let mut ignore = |_: Record<'_>| ControlFlow::Continue(());
        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            let (ours, peer) = (workload.time(&ours)?, workload.time(&peer)?);
            let mut code = workload.run().code();
            let mut plain = Decoder::new().with_vector_instructions(false);
            rounds.push([
                peer,
                ours,
                workload.time_each(|_, trace| {
                    Ok(plain.decode(trace, &mut code, &mut ignore).map(drop)?)
                })?,
                workload
                    .time_each(|index, trace| Ok(_ = black_box(walk(trace, &lengths[index]))))?,
                workload.time_each(|_, trace| {
                    Ok(Scanner::new(trace)?.scan(trace, &mut code, &mut ignore)?)
                })?,
            ]);
        }
        let megabytes = workload.traces.iter().map(Vec::len).sum::<usize>() as f64 / 1e6;
        let [peer_speed, our_speed] =
            [0, 1].map(|i| megabytes / median(rounds.iter().map(|round| round[i])));
        let [ours, plain, walk, scan] =
            [1, 2, 3, 4].map(|i| median(rounds.iter().map(|round| round[0] / round[i])));
        println!(
            "{name:8} {megabytes:5.0} {peer_speed:10.0} {our_speed:10.0} {ours:10.1} {plain:10.1} {walk:10.1} {scan:10.1}"
        );
    }
    Ok(())
}
