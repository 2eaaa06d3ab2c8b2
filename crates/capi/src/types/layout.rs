//! Has a C compiler compare the headers with the Rust types.

use std::fmt::Write as _;
use std::mem::offset_of;
use std::process::Command;

use wavesight_sqtt::{Category, CodeObjectId, EventKind, OtherSimd, Place, Realtime, State};

use super::*;

const TYPE: &str = "rocprofiler_thread_trace_decoder_";
const VALUE: &str = "ROCPROFILER_THREAD_TRACE_DECODER_";

/// The body of a C function.
#[derive(Default)]
struct Checks(String);

fn size_of_field<T, F>(_: fn(&T) -> &F) -> usize {
    size_of::<F>()
}

/// Compares size and alignment, and each field's place and size. `rust as c` renames a field.
macro_rules! same_layout {
    ($checks:ident, $c:expr, $rust:ty: $($field:tt $(as $renamed:ident)?),*) => {{
        let c: String = $c;
        $checks.equal(format!("sizeof({c})"), size_of::<$rust>());
        $checks.equal(format!("_Alignof({c})"), align_of::<$rust>());
        $(
            let name = [$(stringify!($renamed),)? stringify!($field)][0];
            $checks.field(&c, name, offset_of!($rust, $field), size_of_field(|it: &$rust| &it.$field));
        )*
    }};
}

impl Checks {
    fn equal(&mut self, expression: String, value: impl std::fmt::Display) {
        writeln!(self.0, "CHECK({expression} == {value});").unwrap();
    }

    fn field(&mut self, c: &str, name: &str, offset: usize, size: usize) {
        self.equal(format!("offsetof({c}, {name})"), offset);
        self.equal(format!("sizeof((({c} *)0)->{name})"), size);
    }

    /// Reads the bytes of `record`, which has no padding, through the C type's fields.
    fn reads<T>(&mut self, c: &str, record: &T, fields: &[(&str, u64)]) {
        // SAFETY: these records spell out their padding, so all their bytes are initialised.
        let bytes: &[u8] =
            unsafe { std::slice::from_raw_parts((&raw const *record).cast(), size_of::<T>()) };
        let text: String = bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect();
        writeln!(self.0, "{{ {c} it; memcpy(&it, \"{text}\", sizeof it);").unwrap();
        fields.iter().for_each(|(name, value)| self.equal(format!("it.{name}"), value));
        self.0 += "}\n";
    }

    /// Compiles and runs them.
    fn run(&self) {
        let folder = tempfile::tempdir().unwrap();
        let (source, program) = (folder.path().join("layout.c"), folder.path().join("layout"));
        let text = format!(
            "#include <stdio.h>
             #include <string.h>
             #include <rocprof_trace_decoder/rocprof_trace_decoder.h>
             #include <rocprof_trace_decoder/trace_decoder_instrument.h>
             #define CHECK(fact) if (!(fact)) puts(#fact)
             int main(void) {{ {} return 0; }}",
            self.0
        );
        std::fs::write(&source, text).unwrap();
        let include = concat!("-I", env!("CARGO_MANIFEST_DIR"), "/include");
        let mut compiler = Command::new("cc");
        compiler.args(["-std=c11", "-pedantic", "-Wall", "-Wextra", "-Werror", include, "-o"]);
        assert!(compiler.args([&program, &source]).status().unwrap().success());
        let output = Command::new(program).output().unwrap();
        assert!(output.status.success());
        assert_eq!(String::from_utf8_lossy(&output.stdout), "", "these do not hold in C");
    }
}

fn c_type(name: &str) -> String {
    format!("{TYPE}{name}_t")
}

#[test]
fn structures_have_the_same_layout() {
    let mut c = Checks::default();
    same_layout!(c, c_type("pc"), Pc: address, code_object as code_object_id);
    same_layout!(c, c_type("perfevent"), PerfEvent: time, cu as CU, bank);
    same_layout!(c, c_type("occupancy"), Occupancy: pc, time, reserved, cu, simd, wave_id);
    same_layout!(c, c_type("wave_state"), Span: state as type, duration);
    same_layout!(c, c_type("inst"), Instruction: duration, time, pc);
    same_layout!(c, c_type("wave"), Wave: cu, simd, wave_id, contexts, dispatcher, workgroup_id,
        cluster_id, reserved, size, begin_time, end_time, timeline_size, instructions_size,
        timeline_array, instructions_array);
    same_layout!(c, c_type("realtime"), Realtime: shader_clock, realtime_clock);
    same_layout!(c, c_type("shaderdata"), ShaderData: time, value, cu, simd, wave_id, flags,
        reserved);
    same_layout!(c, c_type("inst_other_simd"), OtherSimd: time, cycles, cu as wgp, category);
    same_layout!(c, c_type("event"), Event: size, time, kind as type, me_id, pipe_id, flags,
        payload, byte_offset);
    same_layout!(c, c_type("dispatch"), Dispatch: size, time, me_id, pipe_id, user_sgprs, flags,
        vgprs, sgprs, lds_size, dispatch_pkt_addr, byte_offset, entry_point);
    same_layout!(c, "rocprof_trace_decoder_handle_t".into(), HandleId: 0 as handle);
    same_layout!(c, "rocprof_trace_decoder_version_t".into(), Version: size, major, minor, patch);
    for index in 0..4 {
        let offset = offset_of!(PerfEvent, events) + 2 * index;
        c.field(&c_type("perfevent"), &format!("events{index}"), offset, 2);
    }
    for (index, axis) in "xyz".char_indices() {
        let offset = offset_of!(Dispatch, thread_dim) + 4 * index;
        c.field(&c_type("dispatch"), &format!("thread_dim_{axis}"), offset, 4);
    }
    c.run();
}

#[test]
fn bit_fields_read_what_was_written() {
    let mut c = Checks::default();
    let mut start = sqtt::Occupancy::default();
    (start.place, start.start) = (Place { cu: 0x83, simd: 2, slot: 9 }, true);
    (start.me, start.pipe, start.workgroup, start.cluster) = (5, 9, Some(0x45), 0x13);
    let fields = [("start", 1), ("me_id", 5), ("pipe_id", 9), ("is_ext", 1), ("_rsvd", 0)];
    let fields = [&fields[..], &[("workgroup_id", 0x45), ("cluster_id", 0x13)]].concat();
    c.reads(&c_type("occupancy"), &Occupancy::from(&start), &fields);

    let pc = Pc::new(CodeObjectId(3), 0x1004);
    let instruction = Instruction::new(7, Category::Unfinished, 0x80_0102, 9, pc);
    c.reads(&c_type("inst"), &instruction, &[("category", 14), ("stall", 0x80_0102)]);

    let header = [("legacy_version", 0x11), ("gfx9_version2", 5), ("DSIMDM", 9), ("DCU", 17)];
    let header = [&header[..], &[("SEID", 33), ("reserved2", 1)]].concat();
    c.reads("rocprof_trace_decoder_gfx9_header_t", &0x1_8519_A011_u64, &header);
    let packet = [("opcode", 0x86), ("type", 9), ("data20", 0x8_0001)];
    c.reads("rocprof_trace_decoder_packet_header_t", &0x8000_1986_u32, &packet);
    let tail = [("isUnload", 0), ("bFromStart", 1), ("legacy_id", 5)];
    c.reads("rocprof_trace_decoder_codeobj_marker_tail_t", &0b1_0110_u32, &tail);
    c.reads("rocprof_trace_decoder_instrument_enable_t", b"\0ROC", &[("char2", b'R'.into())]);
    c.run();
}

#[test]
fn enumerations_have_the_same_values() {
    use RecordType as Type;
    let mut c = Checks::default();
    for status in (0..=6).map(Status) {
        let name = crate::strings::rocprof_trace_decoder_get_status_string(status);
        // SAFETY: the function returns static, terminated text.
        let name = unsafe { std::ffi::CStr::from_ptr(name) };
        c.equal(name.to_string_lossy().into(), status.0);
    }
    for category in (1..=12).filter_map(Category::from_number) {
        c.equal(format!("{VALUE}INST_{}", category.name()), category as u8);
    }
    for state in [State::Empty, State::Idle, State::Exec, State::Wait, State::Stall] {
        c.equal(format!("{VALUE}WSTATE_{state:?}").to_uppercase(), state as i32);
    }
    for (name, value) in [
        ("INFO_DATA_LOST", Info::DATA_LOST.0),
        ("INFO_STITCH_INCOMPLETE", Info::STITCH_INCOMPLETE.0),
        ("INFO_WAVE_INCOMPLETE", Info::WAVE_INCOMPLETE.0),
        ("RECORD_GFXIP", Type::Gfxip as i32),
        ("RECORD_OCCUPANCY", Type::Occupancy as i32),
        ("RECORD_PERFEVENT", Type::PerfEvent as i32),
        ("RECORD_WAVE", Type::Wave as i32),
        ("RECORD_INFO", Type::Info as i32),
        ("RECORD_EVENT", Type::Event as i32),
        ("RECORD_SHADERDATA", Type::ShaderData as i32),
        ("RECORD_REALTIME", Type::Realtime as i32),
        ("RECORD_RT_FREQUENCY", Type::RealtimeFrequency as i32),
        ("RECORD_INST_OTHER_SIMD", Type::OtherSimd as i32),
        ("RECORD_DISPATCH", Type::Dispatch as i32),
    ] {
        c.equal(format!("{VALUE}{name}"), value);
    }
    for (name, kind) in [
        ("CS_PARTIAL_FLUSH", EventKind::PartialFlush),
        ("BOTTOM_OF_PIPE_TS", EventKind::BottomOfPipeTimestamp),
        ("SAVE_CONTEXT", EventKind::SaveContext),
        ("CACHE_FLUSH", EventKind::CacheFlush),
        ("PACKET_LOSS", EventKind::PacketLoss),
        ("TT_STALL_BEGIN", EventKind::TraceStallBegin),
        ("TT_STALL_END", EventKind::TraceStallEnd),
        ("TT_FLUSH", EventKind::TraceFlush),
        ("DIDT_STALL_BEGIN", EventKind::PowerStallBegin),
        ("DIDT_STALL_END", EventKind::PowerStallEnd),
        ("GC_RINSE", EventKind::CacheRinse),
        ("SPM_SAMPLE", EventKind::MonitorSample),
    ] {
        let mut events = (0..=u8::MAX).filter_map(|kind| sqtt::Event::from_numbers(0, kind, 0, 0));
        let event = events.find(|event| event.kind == kind).unwrap();
        c.equal(format!("ROCPROF_TRACE_DECODER_EVENT_{name}"), Event::new(&event, 0).kind);
    }
    c.run();
}
