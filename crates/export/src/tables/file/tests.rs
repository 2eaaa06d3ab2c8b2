//! Our own encoder of instructions, against that of the `parquet` crate.

use arrow_array::ArrayRef;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use wavesight_sqtt::Category;

use super::*;
use crate::tables::column::{Cell, ColumnSet, Usual, labels};

/// Each column has stretches of one kind of number: constant, rising, few, any, extreme or null.
fn page(seed: u64, rows: usize, kinds: &[u8]) -> Instructions {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut column = || {
        let mut all = Vec::new();
        while all.len() < rows {
            let (kind, first) = (kinds[random.usize(..kinds.len())], random.i64(-9..1000));
            let (length, shift) = (random.i64(1..700), random.u32(..64));
            all.extend((0..length).map(|index| match kind {
                0 => first,
                1 => first + index,
                2 => 4 * random.i64(..).rem_euclid(300),
                3 => random.i64(..) >> shift,
                4 => [i64::MIN, i64::MAX, i32::MIN.into(), i32::MAX.into()][random.usize(..4)],
                _ => Usual::NULL.0,
            }));
        }
        all.into_iter().take(rows)
    };
    let category = |number: i64| Category::from_number(number as u8 % 12).unwrap_or(Category::Bvh);
    Instructions {
        dispatch_id: column().collect(),
        wave: column().map(|number| number as i32).collect(),
        step: column().map(|number| number as i32).collect(),
        code_object: column().map(Usual).collect(),
        address: column().map(Usual).collect(),
        category: column().map(category).collect(),
        begin_cycle: column().collect(),
        latency_cycles: column().map(|number| number as i32).collect(),
        stall_cycles: column().map(|number| number as i32).collect(),
        idle_cycles: column().collect(),
        owned_cycles: column().map(Usual).collect(),
        loop_header: column().map(Usual).collect(),
        iteration: column().map(Usual).collect(),
    }
}

fn writer() -> (Writer, File) {
    let file = tempfile::tempfile().unwrap();
    (Writer::new(Table::Instructions, file.try_clone().unwrap()).unwrap(), file)
}

/// The same pages through our encoder and the crate's. Ours are appended from a second file.
fn both(pages: Vec<Instructions>) -> [(ParquetMetaData, Vec<RecordBatch>); 2] {
    let (mut ours, (mut scratch, _), mut theirs) = (writer(), writer(), writer());
    for rows in pages {
        scratch.write_instructions(("name", 7), &rows).unwrap();
        let count = rows.len();
        let mut columns: Vec<ArrayRef> =
            vec![labels(vec![0; count], vec!["name"]), Cell::array(vec![7_i64; count])];
        columns.extend(rows.into_arrays());
        let batch = RecordBatch::try_new(Table::Instructions.schema(), columns).unwrap();
        theirs.0.write(&batch).unwrap();
    }
    ours.0.append(&scratch.set_aside(&Spill::temporary()).unwrap()).unwrap();
    [ours, theirs].map(|(writer, file)| {
        writer.close().unwrap();
        let reader = ParquetRecordBatchReaderBuilder::try_new(file).unwrap();
        let footer = ParquetMetaData::clone(reader.metadata());
        (footer, reader.build().unwrap().map(Result::unwrap).collect())
    })
}

#[test]
fn rows_and_statistics_are_those_of_the_library() {
    let kinds: [&[u8]; 5] = [&[0], &[1], &[5], &[0, 1, 2], &[0, 1, 2, 3, 4, 5]];
    for (kinds, seed) in kinds.into_iter().zip(0..) {
        for rows in [1, 2, 63, 65, 257, 258, 3001] {
            let pages = (0..3).map(|index| page(3 * seed + index, rows, kinds));
            let [ours, theirs] = both(pages.collect());
            assert!(!ours.1.is_empty() && ours.1 == theirs.1, "{kinds:?}, {rows}");
            for (one, other) in
                ours.0.row_group(0).columns().iter().zip(theirs.0.row_group(0).columns())
            {
                assert_eq!(one.statistics(), other.statistics(), "{}", one.column_path());
            }
        }
    }
}

#[test]
fn a_group_ends_before_a_dictionary_overflows() {
    let pages = (0..5).map(|index| {
        let idle_cycles = (index * PAGE_ROWS as i64..).take(PAGE_ROWS).collect();
        Instructions { idle_cycles, ..page(1, PAGE_ROWS, &[0]) }
    });
    let [ours, theirs] = both(pages.collect());
    assert!(ours.0.num_row_groups() == 2 && ours.1 == theirs.1);
}
