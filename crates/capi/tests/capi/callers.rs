//! Runs the programs in `c/` on simulated traces, and compares what they saw with the simulation.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;
use wavesight_isa::Target;
use wavesight_sqtt::{Generation, Instruction, Tokens};
use wavesight_synth::{
    Elf, Kernel, Listing, Resources, SimulatedTrace, Simulation, TiledLoop, TrueWave,
};

use crate::prefix::{PREFIX, SOURCES, run};

enum Link {
    Shared,
    Static,
    AtRunTime,
}

struct Caller {
    folder: TempDir,
}

impl Caller {
    fn build(name: &str, link: Link) -> Self {
        let caller = Self { folder: TempDir::new().unwrap() };
        let lib = PREFIX.join("lib");
        let mut compiler = Command::new("cc");
        compiler.args(["-std=c11", "-Wall", "-Wextra", "-Werror", "-pthread", "-I"]);
        compiler.arg(PREFIX.join("include")).arg(format!("{SOURCES}/c/{name}.c"));
        match link {
            Link::Shared => compiler.arg("-L").arg(lib).arg("-lrocprof-trace-decoder"),
            Link::Static => compiler.arg(lib.join("librocprof-trace-decoder.a")),
            Link::AtRunTime => &mut compiler,
        };
        run(compiler.args(["-ldl", "-lm", "-o"]).arg(caller.folder.path().join("caller")));
        caller
    }

    fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, contents).unwrap();
        path
    }

    fn run(&self, case: &Case, input: &str) -> String {
        let kernel = &case.simulation.kernels[0];
        // Longer than the room that the ISA callback is given at first.
        let comment = "; ".repeat(40);
        let rows = kernel.listing.rows().iter();
        let rows =
            rows.map(|it| format!("{:x} {} {} {comment}\n", it.address, it.line.size, it.text));
        run(Command::new(self.folder.path().join("caller"))
            .arg(self.file("trace", &case.run.trace))
            .arg(self.file("listing", String::from_iter(rows)))
            .arg(self.file("elf", &case.elf))
            .arg(kernel.load_address.to_string())
            .arg(PREFIX.join("lib/librocprof-trace-decoder.so"))
            .env("LD_LIBRARY_PATH", PREFIX.join("lib"))
            .stdin(File::open(self.file("input", input)).unwrap()))
    }
}

struct Case {
    simulation: Simulation,
    run: SimulatedTrace,
    elf: Vec<u8>,
}

impl Case {
    fn new(simulation: Simulation, elf: &Elf) -> Self {
        Self { run: simulation.run(0).unwrap(), simulation, elf: elf.to_bytes() }
    }

    /// Four dispatches of a loop, each longer than the last. The code object is another kernel's.
    fn of(generation: Generation, markers: bool) -> Self {
        let source = "top:\nv_add_f32\nds_read_b32\nv_add_f32\ns_cbranch_scc1 top\ns_endpgm";
        let kernel = Kernel::new(Listing::parse(generation, source).unwrap());
        let kernels = (2..6).map(|iterations| Kernel { iterations, ..kernel.clone() }).collect();
        let simulation = Simulation { kernels, markers, ..Simulation::new(kernel) };
        Self::new(simulation, &TiledLoop::default().build().unwrap().0)
    }

    fn all(markers: bool) -> impl Iterator<Item = Self> {
        Generation::ALL.iter().map(move |&generation| Self::of(generation, markers))
    }

    /// What `print_tally` should print for some of the waves.
    fn tally_of(&self, wanted: impl Fn(&TrueWave) -> bool) -> String {
        let waves = Vec::from_iter(self.run.waves.iter().filter(|wave| wanted(wave)));
        assert!(!waves.is_empty());
        let words = |it: &Instruction| [it.category as u64, it.pc.code_object.0, it.pc.address];
        let hashes = waves.iter().map(|wave| {
            let words = wave.instructions.iter().flat_map(words);
            words.fold(0_u64, |hash, word| hash.wrapping_mul(31).wrapping_add(word))
        });
        let hash = hashes.fold(0, u64::wrapping_add);
        let instructions: usize = waves.iter().map(|wave| wave.instructions.len()).sum();
        format!("{} waves, {instructions} instructions, {hash:x}\n", waves.len())
    }

    fn tally(&self) -> String {
        self.tally_of(|_| true)
    }
}

#[test]
fn the_sdk_decodes_while_threads_and_the_process_exit() {
    let caller = Caller::build("sdk", Link::AtRunTime);
    Case::all(true).for_each(|case| assert_eq!(caller.run(&case, ""), case.tally().repeat(4)));
}

#[test]
fn the_viewer_decodes_on_eight_threads_with_the_static_library() {
    let caller = Caller::build("viewer", Link::Static);
    Case::all(true).for_each(|case| assert_eq!(caller.run(&case, ""), case.tally().repeat(8)));
}

#[test]
fn tinygrad_passes_several_buffers_with_raw_addresses() {
    let caller = Caller::build("tinygrad", Link::Shared);
    Case::all(false).for_each(|case| assert_eq!(caller.run(&case, ""), case.tally().repeat(3)));
}

#[test]
fn the_python_package_uses_the_built_in_disassembler() {
    let caller = Caller::build("python", Link::Shared);
    let resources = Resources { lds_bytes: 7680, ..Resources::default() };
    let (tiled, kernel) =
        TiledLoop { resources, iterations: 3, ..TiledLoop::default() }.build().unwrap();
    let words = tiled.text().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    let words = Vec::from_iter(words);
    for (gpu, lds_unit, markers) in
        [("gfx942", 512, true), ("gfx950", 1280, true), ("gfx950", 1280, false)]
    {
        let mut elf = Elf::new(Target::from_name(gpu).unwrap());
        elf.add_kernel("tiled", &words, resources);
        let mut simulation = Simulation { markers, ..Simulation::new(kernel.clone()) };
        simulation.machine.lds_unit = lds_unit;
        let case = Case::new(simulation, &elf);
        assert_eq!(caller.run(&case, ""), case.tally() + "7680 bytes of LDS\n", "{gpu}");
    }
}

#[test]
fn rocprofv3_scans_chunks_on_several_threads_and_cuts_each_dispatch() {
    let caller = Caller::build("chunks", Link::Shared);
    for mut case in Case::all(true) {
        let lengths = one_dispatch_a_chunk(&mut case.run.trace);
        let expected = (0..4).map(|index| case.tally_of(|wave| wave.dispatch == index));
        assert_eq!(caller.run(&case, &lengths), String::from_iter(expected));
    }
}

/// Makes each launch start a byte, and gives the lengths of the chunks that start there.
fn one_dispatch_a_chunk(trace: &mut Vec<u8>) -> String {
    let mut nibbles = Vec::from_iter(trace.iter().flat_map(|byte| [byte & 15, byte >> 4]));
    let (mut starts, mut nops) = (vec![0], 0);
    for token in Tokens::new(trace).unwrap().map(Result::unwrap) {
        if token.name == "INITIATOR" || token.name == "REG_CS" && token.field("address") == Some(0)
        {
            let position = 2 * token.offset as usize + usize::from(token.bit / 4) + nops;
            if position % 2 == 1 {
                nibbles.insert(position, 0);
                nops += 1;
            }
            starts.push(position.div_ceil(2));
        }
    }
    *trace = nibbles.chunks(2).map(|pair| pair[0] | pair.get(1).unwrap_or(&0) << 4).collect();
    starts.push(trace.len());
    starts.windows(2).map(|pair| format!("{}\n", pair[1] - pair[0])).collect()
}

#[test]
fn wrong_and_unusual_calls_get_their_status() {
    let case = Case::of(Generation::Gfx9, true);
    assert_eq!(Caller::build("rules", Link::Shared).run(&case, ""), case.tally());
}
