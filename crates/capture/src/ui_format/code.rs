//! `code.json`: the listing, with the totals of each instruction.

use std::collections::BTreeMap;

use serde::ser::Error;
use serde::{Deserialize, Serialize, Serializer};
use wavesight_codeobj::{Checksum, Resources};

use super::{Columns, Rows};

pub const CODE_FILE: &str = "code.json";
/// AMD's titles for the columns of a [`CodeRow`].
pub const CODE_HEADER: &str =
    "ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle";

/// `Marker` is a [`MarkerRow`].
#[derive(Serialize, Deserialize)]
pub struct CodeFile<Code = Rows<CodeRow>, Marker = Columns<MarkerRow>> {
    pub code: Code,
    #[serde(skip_deserializing)]
    pub header: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sqtt_funcmap: Option<Vec<Marker>>,
    /// Each row is a code object, and the bits and the shift of the clock in its markers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sqtt_funcmap_layout: Option<Vec<(u64, u32, u32)>>,
    /// Each row is a code object, a marker's id, and how many more words that marker has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sqtt_funcmap_payloads: Option<Vec<(u64, u32, u32)>>,
    #[serde(skip_deserializing)]
    pub version: &'static str,
    #[serde(default)]
    pub wavesight: CodeExtras,
}

row! {
    /// An instruction, a label or the heading of a function.
    CodeRow {
        text: String,
        /// Only `rocprof` v2 has anything but 0 here.
        kind: serde_json::Value,
        /// The number by which wave files name the row.
        number: Option<u64>,
        source: Option<String>,
        code_object: u64,
        address: u64,
        hits: u64,
        latency: u64,
        /// The early form ends before this column.
        #[serde(default)]
        stall: Option<u64>,
        #[serde(default)]
        idle: u64,
    }
}

row! {
    /// The name of a marker, from the `.sqtt_funcmap` section of a code object.
    MarkerRow {
        code_object: u64,
        id: u32,
        kind: String,
        name: String,
        source: Option<String>,
        #[serde(skip_deserializing)]
        address: u64,
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CodeExtras {
    pub kernels: Vec<KernelExtras>,
    pub origins: Vec<OriginExtras>,
    /// The number and the inline stack of each executed row.
    pub stacks: Vec<(u64, Vec<StackFrame>)>,
    /// Names of templates run to kilobytes, so each string is stored once.
    pub strings: Vec<String>,
}

/// A file, a line and a function. The file and the function are indexes into the strings.
pub type StackFrame = (usize, u32, Option<usize>);

/// What the code object says about a kernel of `occupancy.json`.
#[derive(Serialize, Deserialize)]
pub struct KernelExtras {
    pub address: u64,
    pub code_object: u64,
    pub id: u64,
    pub name: String,
    #[serde(serialize_with = "with_sorted_keys")]
    pub resources: Resources,
    pub symbol: Option<String>,
}

/// What the code object says about the function that starts at an address.
#[derive(Serialize, Deserialize)]
pub struct OriginExtras {
    pub address: u64,
    pub code_object: u64,
    pub elf_address: u64,
    /// The MD5 of each of its source files, by path.
    #[serde(default)]
    pub source_md5: BTreeMap<String, Checksum>,
    pub target: String,
}

fn with_sorted_keys<S: Serializer>(value: &Resources, serializer: S) -> Result<S::Ok, S::Error> {
    serde_json::to_value(value).map_err(S::Error::custom)?.serialize(serializer)
}
