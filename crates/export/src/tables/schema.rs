//! The columns of every table. `docs/tables.md` says what each means.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::{Field, Schema, SchemaRef};
use wavesight_analysis::{Round, WaveClass};
use wavesight_sqtt::Category;

use super::column::{Cell, ColumnSet, Usual, label_field, rows};

/// Raised whenever a column is removed or changes its type or meaning.
pub const SCHEMA_VERSION: i32 = 1;

/// Where a schema's metadata, and a Parquet file's, hold the version.
pub(crate) const VERSION_KEY: &str = "wavesight.schema_version";

/// Declares each table once: as a variant of [`Table`], and as the [`ColumnSet`] of the same name.
macro_rules! tables {
    ($($(#[$doc:meta])* $table:ident $name:literal $columns:tt)*) => {
        /// One of the tables. Each starts with the columns `capture` and `run_id`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Table {
            $($(#[$doc])* $table,)*
        }

        impl Table {
            /// Every table.
            pub const ALL: &[Self] = &[$(Self::$table),*];

            /// Its name, which is also its folder in a dataset.
            pub fn name(self) -> &'static str {
                match self { $(Self::$table => $name,)* }
            }

            /// Its columns.
            pub fn schema(self) -> SchemaRef {
                let mut fields = vec![label_field("capture"), i64::field("run_id")];
                fields.extend(match self { $(Self::$table => $table::fields(),)* });
                let version = HashMap::from([(VERSION_KEY.to_owned(), SCHEMA_VERSION.to_string())]);
                Arc::new(Schema::new_with_metadata(fields, version))
            }
        }

        $(rows! { $table $columns })*
    };
}

tables! {
    /// The main figures of the report on each dispatch.
    Dispatches "dispatches" {
        dispatch_id: i64,
        dispatch: String,
        process: String,
        kernel: String,
        target: String,
        sound: bool,
        waves: i64,
        measured_waves: i64,
        launched_waves: i64,
        instructions: i64,
        unplaced_instructions: i64,
        wave_cycles: i64,
        mean_wave_cycles: Option<f64>,
        span_cycles: Option<i64>,
        mean_waves_per_simd: Option<f64>,
        matrix_utilisation: Option<f64>,
        main_loop_share: Option<f64>,
        main_loop_period_cycles: Option<f64>,
        workgroup_size: Option<i64>,
        vgprs: Option<i64>,
        sgprs: Option<i64>,
        lds_bytes: Option<i64>,
        scratch_bytes: Option<i64>,
        schema_version: i32,
        scope: Option<String>,
        time_cycles: Option<i64>,
        time_microseconds: Option<f64>,
        bound: String,
        matrix_share: Option<f64>,
        valu_share: Option<f64>,
        lds_share: Option<f64>,
        l1_share: Option<f64>,
        full_share: Option<f64>,
        flight_share: Option<f64>,
        idle_share: Option<f64>,
        matrix_flops_per_wave: Option<f64>,
        requested_bytes_per_wave: Option<f64>,
        rounds: Vec<Round>,
        wave_classes: Vec<WaveClass>,
    }

    /// The waves of the traced compute units.
    Waves "waves" {
        dispatch_id: i64,
        wave: i32,
        engine: i32,
        cu: i32,
        simd: i32,
        slot: i32,
        workgroup: i32,
        begin_cycle: i64,
        end_cycle: Option<i64>,
        instructions: i64,
        status: String,
        wave_number: Option<i64>,
    }

    /// Every trace entry of those waves.
    Instructions "instructions" {
        dispatch_id: i64,
        wave: i32,
        step: i32,
        code_object: Usual,
        address: Usual,
        category: Category,
        begin_cycle: i64,
        latency_cycles: i32,
        stall_cycles: i32,
        idle_cycles: i64,
        owned_cycles: Usual,
        loop_header: Usual,
        iteration: Usual,
    }

    /// The listing, with source lines and each instruction's totals.
    Code "code" {
        code_object: i64,
        address: i64,
        elf_address: Option<i64>,
        function: Option<String>,
        instruction: Option<String>,
        file: Option<String>,
        line: Option<i64>,
        source: Option<String>,
        hits: i64,
        latency_cycles: i64,
        stall_cycles: Option<i64>,
        idle_cycles: Option<i64>,
    }

    /// The life of every wave, on any compute unit.
    Occupancy "occupancy" {
        dispatch_id: Option<i64>,
        engine: i32,
        cu: i32,
        simd: i32,
        slot: i32,
        begin_cycle: Option<i64>,
        end_cycle: Option<i64>,
    }

    /// The samples of streamed counters.
    Counters "counters" {
        engine: i32,
        cu: i32,
        cycle: i64,
        counter: i32,
        name: Option<String>,
        value: i32,
    }

    /// The pairs of a wait and an instruction that it waited for, as the report has them.
    Waits "waits" {
        dispatch_id: i64,
        code_object: i64,
        address: i64,
        load_code_object: i64,
        load_address: i64,
        memory: String,
        cycles: i64,
        ledger_cycles: i64,
        hits: i64,
        waited_hits: i64,
        shared_hits: i64,
        median_distance_cycles: f64,
        from_earlier_iteration: bool,
    }

    /// The loops, as the report has them.
    Loops "loops" {
        dispatch_id: i64,
        code_object: i64,
        header: i64,
        parent: Option<i64>,
        depth: i32,
        is_main: bool,
        file: Option<String>,
        line: Option<i64>,
        waves: i64,
        iterations: i64,
        instructions: i64,
        cycles: i64,
        mean_period_cycles: Option<f64>,
        median_period_cycles: Option<f64>,
        p95_period_cycles: Option<i64>,
        pipe_utilisation: f64,
    }

    /// The samples of the derived counters of an `.rgp` file.
    DerivedCounters "derived_counters" {
        sample: i32,
        end_microseconds: f64,
        engine: Option<i32>,
        begin_cycle: Option<i64>,
        end_cycle: Option<i64>,
        counter: i32,
        name: String,
        group_name: Option<String>,
        unit: String,
        value: Option<f64>,
        numerator: Option<f64>,
        denominator: Option<f64>,
        doubt: Option<String>,
    }

    /// The values that waves wrote with `s_ttracedata`, and that no marker table explains.
    ShaderData "shader_data" {
        dispatch_id: Option<i64>,
        engine: i32,
        cu: i32,
        simd: i32,
        slot: i32,
        wave_begin_cycle: Option<i64>,
        wave_number: Option<i64>,
        cycle: i64,
        value: i64,
        is_immediate: bool,
    }

    /// Each passage of a wave through a region of an instrumented kernel, or past a point.
    Markers "markers" {
        dispatch_id: i64,
        engine: i32,
        cu: i32,
        simd: i32,
        slot: i32,
        wave_begin_cycle: i64,
        wave_number: Option<i64>,
        name: String,
        source: Option<String>,
        depth: i32,
        is_point: bool,
        is_left_open: bool,
        begin_cycle: i64,
        end_cycle: i64,
    }
}
