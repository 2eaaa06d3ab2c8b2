//! The first waves of a sample as a `ui_output` folder.

use serde_json::{Value, json};
use wavesight_sqtt::Place;
use wavesight_synth::TrueWave;

use crate::kernels::Sample;

/// In the order of [`UI_FILES`](crate::input::UI_FILES).
pub fn files(sample: &Sample) -> Vec<Vec<u8>> {
    let mut index = json!({
        "gfxip": sample.target.generation().gfxip(),
        "counter_names": ["SQ_BUSY_CU_CYCLES", "SQ_VALU_MFMA_BUSY_CYCLES"],
        "shaderdata_filenames": {"0": [["shaderdata.json", 0, 900]]},
    });
    let (mut waves, mut occupancy) = ([json!({}), json!({})], Vec::new());
    for (id, wave) in sample.run.waves.iter().take(2).enumerate() {
        let Place { cu, simd, slot } = wave.place;
        index["wave_filenames"]["0"][simd.to_string()][slot.to_string()][id.to_string()] =
            json!([format!("wave{id}.json"), wave.begin, wave.end]);
        waves[id] = wave_file(sample, wave);
        let row = |(time, start)| json!([time, cu, simd, slot, start, 1, 0, 0, 1, 0, 0]);
        occupancy.extend([(wave.begin, 1), (wave.end, 0)].map(row));
    }
    let launch = json!({
        "kind": "dispatch", "time": 1, "kernel_id": 1, "vgprs": 64, "sgprs": 32, "lds_size": 512,
        "thread_dim_x": 128, "thread_dim_y": 1, "thread_dim_z": 1,
    });
    let events = json!({"0": [launch, {"type": 5, "time": 600}]});
    let [first, second] = waves;
    let files = [
        index,
        code_file(sample),
        json!({"0": occupancy, "dispatches": {"1": "gemm"}, "events": events}),
        first,
        second,
        json!({"metadata": {"frequency": 100_000_000}, "SE0": [[0, 1000], [8000, 1400]]}),
        json!({"data": [[500, 9, 4, 0, 0, 0, 0], [600, 8, 2, 0, 0, 0, 0], [700, 0, 0, 0, 0, 0, 0]]}),
        json!({"records": [[500, 6, 0, 0, 0, 0], [900, 1, 0, 0, 0, 1]]}),
    ];
    files.iter().map(|file| file.to_string().into_bytes()).collect()
}

fn code_file(sample: &Sample) -> Value {
    let rows = sample.kernel.listing.rows();
    let header = json!(["; gemm", 0, 0, "gemm", 1, rows[0].address, 0, 0, 0, 0]);
    let lines = (1..).zip(rows).map(|(line, row)| {
        json!([row.text, 0, line, format!("gemm.hip:{}", line / 4), 1, row.address, 8, 32, 4, 0])
    });
    json!({
        "code": Vec::from_iter([header].into_iter().chain(lines)),
        "sqtt_funcmap": [[1, 1, "F", "load", "gemm.hip:3"]],
        "sqtt_funcmap_layout": [[1, 0, 0]],
        "sqtt_funcmap_payloads": [[1, 1, 0]],
    })
}

fn wave_file(sample: &Sample, wave: &TrueWave) -> Value {
    let start = wave.instructions[0].pc.address;
    let rows = sample.kernel.listing.rows();
    let steps = wave.instructions.iter().map(|step| {
        let line =
            rows.partition_point(|row| row.address - rows[0].address <= step.pc.address - start);
        json!([step.time, step.category as u8, step.stall(), step.duration, line])
    });
    let Place { cu, simd, slot } = wave.place;
    json!({"wave": {
        "begin": wave.begin, "end": wave.end, "cu": cu, "simd": simd, "slot": slot,
        "instructions": Vec::from_iter(steps), "timeline": [[2, wave.end - wave.begin]],
    }})
}
