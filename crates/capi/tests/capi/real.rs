//! The quick scan and the cut on traces from real GPUs.

use std::ops::ControlFlow;
use std::path::Path;

use wavesight_capture::{Capture, Code, Options};
use wavesight_sqtt::{Category, Decoder, Dispatch, Pc, Place, Record, Scanner, Tokens};

#[derive(Debug, PartialEq)]
struct Walked {
    place: Place,
    ended: bool,
    path: Vec<(Category, Pc)>,
}

/// A trace's launches without their times, each with its waves in the order of their starts.
fn decode(trace: &[u8], mut code: &Code) -> Vec<(Dispatch, Vec<Walked>)> {
    let (mut launches, mut waves) = (Vec::new(), Vec::new());
    let mut sink = |record: Record<'_>| {
        match record {
            Record::Dispatch(&(mut launch)) => {
                launch.time = 0;
                launches.push((launch, Vec::new()));
            }
            Record::Wave(wave) => {
                let path = wave.instructions.iter().map(|it| (it.category, it.pc)).collect();
                let walked = Walked { place: wave.place, ended: wave.ended, path };
                waves.extend(wave.dispatch.map(|dispatch| (wave.offset, dispatch, walked)));
            }
            _ => {}
        }
        ControlFlow::Continue(())
    };
    Decoder::new().decode(trace, &mut code, &mut sink).unwrap();
    waves.sort_by_key(|wave| wave.0);
    waves.into_iter().for_each(|(_, dispatch, wave)| launches[dispatch as usize].1.push(wave));
    launches
}

fn scan(mut scanner: Scanner, trace: &[u8], mut code: &Code) -> Vec<Dispatch> {
    let mut launches = Vec::new();
    let mut sink = |record: Record<'_>| {
        if let Record::Dispatch(launch) = record {
            launches.push(*launch);
        }
        ControlFlow::Continue(())
    };
    scanner.scan(trace, &mut code, &mut sink).unwrap();
    launches
}

fn past_last_wave_end(trace: &[u8]) -> Option<usize> {
    let tokens = Tokens::new(trace).unwrap().map(Result::unwrap);
    Some(tokens.filter(|token| token.name == "WAVE_END").last()?.offset as usize + 1)
}

#[test]
#[ignore = "needs ../shared"]
fn every_dispatch_is_found_and_its_cut_has_the_same_waves() {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data");
    let paths = [data.join("captures"), data.join("rgp")];
    let (mut traces, mut dispatches, mut placed) = (0, 0, 0);
    for run in Capture::open(&paths, &Options::default()).unwrap().runs() {
        for trace in run.traces() {
            let (name, bytes, code) = (trace.path().display(), trace.bytes().unwrap(), run.code());
            let (scanner, decoded) = (Scanner::new(&bytes).unwrap(), decode(&bytes, code));
            let launches = Vec::from_iter(decoded.iter().map(|(launch, _)| *launch));
            for vectors in [true, false] {
                let scanner = scanner.clone().with_vector_instructions(vectors);
                assert_eq!(scan(scanner, &bytes, code), launches, "{name}");
            }
            for (mut launch, waves) in decoded {
                let all_end = waves.iter().all(|wave| wave.ended);
                let end = past_last_wave_end(&bytes).filter(|_| all_end).unwrap_or(bytes.len());
                let range = launch.offset as usize..end;
                let (again, cut_waves) = &decode(&scanner.cut(&bytes, range).to_vec(), code)[0];
                assert!(*cut_waves == waves, "{name}: the dispatch at byte {}", launch.offset);
                launch.offset = again.offset;
                assert_eq!(*again, launch, "{name}");
                dispatches += 1;
                placed += waves.iter().flat_map(|it| &it.path).filter(|it| !it.1.is_null()).count();
            }
            traces += 1;
        }
    }
    println!("{traces} traces, {dispatches} dispatches, {placed} placed instructions");
    assert!(traces > 1900 && dispatches > 1900 && placed > 1_000_000);
}
