//! The types that a column can have. All are signed, as Spark has no others.

use std::sync::Arc;

use arrow_array::builder::{Float64Builder, Int64Builder, ListBuilder, StructBuilder};
use arrow_array::{
    ArrayRef, BooleanArray, DictionaryArray, Float64Array, Int8Array, Int32Array, Int64Array,
    StringArray,
};
use arrow_schema::{DataType, Field, Fields};
use wavesight_analysis::{Round, WaveClass};
use wavesight_sqtt::Category;

/// The most rows in a batch.
pub const BATCH_ROWS: usize = 1 << 16;
/// The text at which a batch is full. Arrow holds 2 GiB in a column, and C++ names can be very long.
pub const BATCH_TEXT_BYTES: usize = 64 << 20;

/// What one cell holds.
pub trait Cell: Sized {
    fn field(name: &str) -> Field;
    fn array(cells: Vec<Self>) -> ArrayRef;
}

macro_rules! cells {
    ($($cell:ty => $type:ident, $array:ident;)*) => {$(
        impl Cell for $cell {
            fn field(name: &str) -> Field {
                Field::new(name, DataType::$type, false)
            }
            fn array(cells: Vec<Self>) -> ArrayRef {
                Arc::new($array::from(cells))
            }
        }

        impl Cell for Option<$cell> {
            fn field(name: &str) -> Field {
                Field::new(name, DataType::$type, true)
            }
            fn array(cells: Vec<Self>) -> ArrayRef {
                Arc::new($array::from(cells))
            }
        }
    )*};
}

cells! {
    bool => Boolean, BooleanArray;
    i32 => Int32, Int32Array;
    i64 => Int64, Int64Array;
    f64 => Float64, Float64Array;
    String => Utf8, StringArray;
}

/// A number that is rarely null. Unlike an `Option`, it becomes an array without a copy.
#[derive(Clone, Copy, PartialEq)]
pub struct Usual(pub i64);

impl Usual {
    pub const NULL: Self = Self(i64::MIN);
}

impl Cell for Usual {
    fn field(name: &str) -> Field {
        Option::<i64>::field(name)
    }

    fn array(cells: Vec<Self>) -> ArrayRef {
        if cells.contains(&Self::NULL) {
            Cell::array(cells.iter().map(|&cell| (cell != Self::NULL).then_some(cell.0)).collect())
        } else {
            Cell::array(cells.into_iter().map(|cell| cell.0).collect())
        }
    }
}

impl Cell for Category {
    fn field(name: &str) -> Field {
        label_field(name)
    }

    fn array(cells: Vec<Self>) -> ArrayRef {
        let (mut keys, mut names) = ([0; 256], Vec::new());
        for category in (0..=u8::MAX).filter_map(Category::from_number) {
            keys[category as usize] = names.len() as i8;
            names.push(category.name());
        }
        labels(cells.into_iter().map(|category| keys[category as usize]).collect(), names)
    }
}

/// An item of a list, which is stored as a struct of a count and a mean.
pub trait Item {
    fn fields() -> [Field; 2];
    fn values(&self) -> (u64, Option<f64>);
}

impl Item for Round {
    fn fields() -> [Field; 2] {
        [i64::field("compute_units"), Option::<f64>::field("mean_wave_cycles")]
    }

    fn values(&self) -> (u64, Option<f64>) {
        (self.compute_units, self.mean_wave_cycles)
    }
}

impl Item for WaveClass {
    fn fields() -> [Field; 2] {
        [i64::field("waves"), f64::field("instructions_per_wave")]
    }

    fn values(&self) -> (u64, Option<f64>) {
        (self.waves, Some(self.instructions_per_wave))
    }
}

/// Parquet's own name for the items of a list keeps a file's schema equal to the table's.
fn item_field<T: Item>() -> Field {
    Field::new_struct("element", Fields::from_iter(T::fields()), false)
}

impl<T: Item> Cell for Vec<T> {
    fn field(name: &str) -> Field {
        Field::new_list(name, item_field::<T>(), false)
    }

    fn array(cells: Vec<Self>) -> ArrayRef {
        let items = StructBuilder::from_fields(Fields::from_iter(T::fields()), cells.len());
        let mut lists = ListBuilder::new(items).with_field(item_field::<T>());
        for list in cells {
            let items = lists.values();
            for (count, mean) in list.iter().map(T::values) {
                let counts = items.field_builder::<Int64Builder>(0);
                counts.expect("the first field is a count").append_value(count as i64);
                let means = items.field_builder::<Float64Builder>(1);
                means.expect("the second field is a mean").append_option(mean);
                items.append(true);
            }
            lists.append(true);
        }
        Arc::new(lists.finish())
    }
}

/// A column of few distinct texts, which costs a byte a row.
pub fn label_field(name: &str) -> Field {
    Field::new_dictionary(name, DataType::Int8, DataType::Utf8, false)
}

pub fn labels(keys: Vec<i8>, texts: Vec<&str>) -> ArrayRef {
    Arc::new(DictionaryArray::new(Int8Array::from(keys), Arc::new(StringArray::from(texts))))
}

/// The rows of one table that are yet to be passed on, as a vector for each column.
pub trait ColumnSet: Default {
    const TABLE: super::Table;
    fn fields() -> Vec<Field>;
    fn len(&self) -> usize;
    /// Keeps the room for more rows.
    fn clear(&mut self);
    /// Moves the rows from `at` on to the end of `other`.
    fn move_tail(&mut self, at: usize, other: &mut Self);
    fn into_arrays(self) -> Vec<ArrayRef>;
}

/// Declares the [`ColumnSet`] of the [`Table`](super::Table) of the same name.
macro_rules! rows {
    ($table:ident { $first:ident: $first_cell:ty, $($name:ident: $cell:ty,)* }) => {
        #[derive(Default)]
        pub struct $table {
            pub $first: Vec<$first_cell>,
            $(pub $name: Vec<$cell>,)*
        }

        impl ColumnSet for $table {
            const TABLE: Table = Table::$table;
            fn fields() -> Vec<Field> {
                vec![<$first_cell>::field(stringify!($first)), $(<$cell>::field(stringify!($name))),*]
            }
            fn len(&self) -> usize {
                self.$first.len()
            }
            fn clear(&mut self) {
                self.$first.clear();
                $(self.$name.clear();)*
            }
            fn move_tail(&mut self, at: usize, other: &mut Self) {
                other.$first.extend(self.$first.drain(at..));
                $(other.$name.extend(self.$name.drain(at..));)*
            }
            fn into_arrays(self) -> Vec<ArrayRef> {
                vec![Cell::array(self.$first), $(Cell::array(self.$name)),*]
            }
        }
    };
}

pub(crate) use rows;
