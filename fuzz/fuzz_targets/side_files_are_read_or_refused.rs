//! Any CSV file, JSON or database gives launches that hold together, or an error that names it.

#![no_main]

use std::{env, fs, process};

use libfuzzer_sys::fuzz_target;
use wavesight_capture::side::SideFile;
use wavesight_isa::{Gpu, Product};

fuzz_target!(|bytes: &[u8]| {
    let path = env::temp_dir().join(format!("wavesight-fuzz-{}_results.db", process::id()));
    fs::write(&path, bytes).unwrap();
    let (file, gpu) = (SideFile::new(&path), Gpu::from_name("gfx942").unwrap());
    for records in file.records().inspect_err(|error| assert_eq!(error.path(), path)).unwrap_or(&[])
    {
        let products = records.agents().iter().filter_map(|it| Product::described(&it.description));
        products.for_each(|it| assert!((1..=it.compute_units).contains(&it.engines)));
        for launch in records.launches() {
            assert!(records.ids_of(&launch.kernel).binary_search(&launch.dispatch_id).is_ok());
            assert!(
                launch.size.waves(64) >= launch.size.workgroups()
                    && launch.nanoseconds() != Some(0)
            );
            let counted = gpu.counted(|name| launch.counters.get(name).copied());
            assert!(counted.read.is_none_or(|it| it.bytes.is_finite() && it.bytes >= 0.0));
            assert!(counted.l2_hit_rate.is_none_or(|rate| (0.0..=1.0).contains(&rate)));
        }
    }
});
