//! The RDF container, into which classic `.rgp` files are packed again.

use wavesight_capture::{Capture, Options};
use wavesight_isa::{Description, Product};
use wavesight_synth::rgp::gpu_chunk;
use wavesight_synth::rgp::rdf::{self, Chunk};

use super::derived::{assert_only_counters_are_lost, example_file};
use super::real::{data, entries};
use super::rgp::rgp_file;
use super::*;

const GPU: u32 = 0x300;
const OTHER_GPU: u32 = 0x400;
/// Where an entry of the index has the size of the chunk's data, and the size that it expands to.
const DATA_SIZE: usize = 48;
const EXPANDED_SIZE: usize = 56;

fn example() -> Vec<Chunk> {
    rdf::chunks(&example_file(), GPU)
}

fn report(lab: &Lab, file: &[u8]) -> Value {
    lab.write("frame.rgp", file);
    lab.json(0, &["report", "frame.rgp"])
}

fn described(lab: &Lab, file: &[u8]) -> Option<Description> {
    lab.write("frame.rgp", file);
    let capture = Capture::open(&[lab.path("frame.rgp")], &Options::default()).unwrap();
    capture.runs()[0].described_gpu().cloned()
}

fn assert_same_report(classic: &[u8]) {
    let lab = Lab::new();
    let expected = report(&lab, classic);
    assert!(expected["check"]["sound"] == true && number(&expected["check"]["instructions"]) > 0);
    let mut chunks = rdf::chunks(classic, GPU);
    assert_eq!(report(&lab, &rdf::file(&chunks, false)), expected);
    chunks.reverse();
    assert_eq!(report(&lab, &[b"RTA_DATA", &rdf::file(&chunks, true)[8..]].concat()), expected);
}

/// The example with `value` at `offset` in the index's entry for the first chunk called `name`.
fn with_entry(compress: bool, name: &str, offset: usize, value: u64) -> Vec<u8> {
    let (chunks, mut file) = (example(), rdf::file(&example(), compress));
    let later = chunks.len() - chunks.iter().position(|one| one.name == name).unwrap();
    let start = file.len() - 64 * later + offset;
    file[start..start + 8].copy_from_slice(&value.to_le_bytes());
    file
}

#[test]
fn both_containers_give_the_same_report() {
    assert_same_report(&example_file());
    assert_same_report(&rgp_file(true).0);
}

#[test]
fn the_stated_hashes_place_the_code() {
    let (lab, (classic, totals)) = (Lab::new(), rgp_file(false));
    let mut chunks = rdf::chunks(&classic, GPU);
    chunks.reverse();
    lab.write("frame.rgp", rdf::file(&chunks, true));
    assert_eq!(lab.dispatches(&["."]), [whole("gemm", totals)]);
    assert!(!lab.run(0, &["check", "."]).out.contains("taken to be"));
    lab.run(0, &["cut", "frame.rgp", "-o", "../a/cut"]);
    assert_eq!(lab.dispatches(&["../a/cut"]), [whole("gemm", totals)]);
}

#[test]
fn the_gpu_is_described_unless_its_writer_makes_that_up() {
    let lab = Lab::new();
    let expected = Description {
        target: None,
        pci_id: 0x1234,
        compute_units: 28,
        engines: 2,
        megahertz: 2000,
        memory_bus: Some((128, 1000)),
    };
    assert_eq!(described(&lab, &rdf::file(&example(), false)), Some(expected));
    // As from tinygrad.
    assert_eq!(described(&lab, &example_file()), None);
    // As from the HIP runtime, without the memory's transfers in each cycle.
    let mut chunks = example();
    chunks.iter_mut().find(|one| one.name == "AsicInfo").unwrap().data[432] = 0;
    assert_eq!(described(&lab, &rdf::file(&chunks, false)), None);
}

#[test]
fn several_gpus_are_not_mixed() {
    let lab = Lab::new();
    let alone = report(&lab, &rdf::file(&example(), false));
    let other = rdf::chunks(&[rgp_file(true).0, gpu_chunk(0x5678)].concat(), OTHER_GPU);
    let untraced = other.iter().filter(|one| one.name != "SqttData").cloned();
    let file = rdf::file(&Vec::from_iter(example().into_iter().chain(untraced)), false);
    assert_eq!(report(&lab, &file), alone);
    assert_eq!(described(&lab, &file).unwrap().pci_id, 0x1234);

    let both = report(&lab, &rdf::file(&[example(), other].concat(), false));
    assert_eq!(both["dispatches"], alone["dispatches"]);
    assert_mentions(lab.problem("unsupported", &["."]), &["traces of 2 GPUs", "0x300"]);

    let is_session = |one: &Chunk| one.name == "SpmSession";
    let session = rdf::chunks(&example_file(), OTHER_GPU).into_iter().find(is_session).unwrap();
    let mut chunks = [vec![session], example()].concat();
    assert_only_counters_are_lost(&rdf::file(&chunks, false), "several SpmSession chunks");
    chunks.remove(chunks.iter().rposition(is_session).unwrap());
    assert_only_counters_are_lost(&rdf::file(&chunks, false), "of another GPU");
}

#[test]
fn a_file_without_a_readable_trace_says_why() {
    let (lab, sound) = (Lab::new(), rdf::file(&example(), false));
    for (file, words) in [
        (sound[..12].to_vec(), "ends at byte 12, inside its RDF header"),
        (sound[..sound.len() - 1].to_vec(), "before the end of its index"),
        ([&sound[..8], &[4], &sound[9..]].concat(), "RDF version 4"),
        (rdf::file(&[], false), "no SqttData chunk"),
        (with_entry(false, "SqttData", 16, 6 << 32), "has version 6"),
        (with_entry(false, "SqttData", 16, 5 << 32 | 2), "has compression 2"),
        (with_entry(false, "SqttData", DATA_SIZE, u64::MAX), "beyond the end of the file"),
        (with_entry(true, "SqttData", EXPANDED_SIZE, 9), "expand to 9 bytes, but gives more"),
        (with_entry(true, "SqttData", EXPANDED_SIZE, 1 << 31), "the limit is 1 GiB"),
    ] {
        lab.write("frame.rgp", file);
        assert_mentions(lab.run(1, &["report", "frame.rgp"]).err, &["frame.rgp: ", words]);
    }
}

#[test]
fn chunks_that_repeat_are_damage() {
    let (lab, mut chunks) = (Lab::new(), example());
    chunks.extend(example().into_iter().filter(|one| one.name == "SqttData"));
    lab.write("frame.rgp", rdf::file(&chunks, false));
    assert_mentions(lab.problem("damaged", &["."]), &["a second trace of engine 0"]);

    // The last entry is that of the code object.
    let mut file = rdf::file(&example(), false);
    file.extend(file[file.len() - 64..].repeat(100));
    file[24..32].copy_from_slice(&(64 * (example().len() as u64 + 100)).to_le_bytes());
    lab.write("frame.rgp", file);
    assert_mentions(&lab.problems(&["."])[0], &["CodeObject", "overlaps other chunks"]);
}

#[test]
fn damaged_counter_chunks_do_not_cost_the_trace() {
    let without = |name| {
        let mut chunks = example();
        chunks.remove(chunks.iter().position(|one| one.name == name).unwrap());
        rdf::file(&chunks, false)
    };
    for (file, words) in [
        (without("SpmSession"), "no SpmSession chunk"),
        (without("DerivedSpmCtr"), "only 15 of its 16 DerivedSpmCtr chunks"),
        (with_entry(false, "DerivedSpmCtr", DATA_SIZE, 200), "does not hold 10 samples"),
        (with_entry(true, "DerivedSpmCtr", EXPANDED_SIZE, 1 << 30), "the limit is 1 GiB"),
    ] {
        assert_only_counters_are_lost(&file, words);
    }
}

#[test]
#[ignore = "needs the real captures in ../shared"]
fn real_files_give_the_same_report_and_gpu_in_both_containers() {
    let (lab, folders) = (Lab::new(), entries(&data("rgp")));
    assert_eq!(folders.len(), 5);
    for folder in folders {
        let classic = fs::read(&entries(folder.to_str().unwrap())[0]).unwrap();
        assert_same_report(&classic);
        let gpu = described(&lab, &classic).unwrap();
        let product = Product::described(&gpu).unwrap();
        assert_eq!((product.name, product.compute_units, product.engines), ("RX 7900 XTX", 96, 6));
        assert_eq!((product.megahertz, product.gigabytes_per_second), (2371, Some(959)));
        assert_eq!(described(&lab, &rdf::file(&rdf::chunks(&classic, GPU), true)), Some(gpu));
    }
}
