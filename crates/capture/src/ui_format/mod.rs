//! The files of a `ui_output` folder, as both the reader here and the export have them.
//!
//! Fields have the names of AMD's keys and are in byte order, in which `rocprofv3` writes them.
//! A list that can be long is a type parameter, so that a writer can make its rows one at a time.
//! Keys called `wavesight` hold what AMD's format has no place for. These types follow that
//! format, and may change in any release.

/// Defines a struct that is stored as an array of its fields.
macro_rules! row {
    ($(#[$about:meta])* $name:ident { $($(#[$note:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$about])*
        #[derive(Default, serde::Deserialize)]
        pub struct $name {
            $($(#[$note])* pub $field: $type,)*
        }

        impl $name {
            /// The names of its columns.
            pub const COLUMNS: &[&str] = &[$(stringify!($field)),*];
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                ($(&self.$field,)*).serialize(serializer)
            }
        }
    };
}

mod code;
mod index;
mod occupancy;
mod series;
mod values;
mod wave;

pub use self::code::*;
pub use self::index::*;
pub use self::occupancy::*;
pub use self::series::*;
pub use self::values::*;
pub use self::wave::*;

/// The version that is written: the first with events, dispatches, shader data and the other SIMD.
pub const VERSION: &str = "3.1.0";
/// The file that says which source file each `source_<number>_<name>` is a copy of.
pub const SNAPSHOTS_FILE: &str = "snapshots.json";
