//! The MessagePack notes in which the compiler describes each kernel.

use std::collections::{BTreeMap, HashMap};

use object::elf;
use object::read::elf::{NoteIterator, ProgramHeader, SectionHeader};
use serde::Deserialize;

use crate::CodeObject;
use crate::layout::{Header, LE};
use crate::symbols::DESCRIPTOR_SUFFIX;

const PART: &str = "metadata note";
const NOTE_OWNER: &[u8] = b"AMDGPU";
const NOTE_TYPE: elf::NoteType = elf::NoteType(32);
const NOTE_ALIGNMENT: u64 = 4;
/// Real notes nest six deep.
const MAX_DEPTH: usize = 64;

/// All the notes of one code object, joined.
#[derive(Default)]
pub(crate) struct Metadata {
    /// Such as `gfx942`.
    pub processor: Option<String>,
    /// By the name of the kernel's function.
    pub kernels: HashMap<String, KernelNote>,
    /// A graphics pipeline's shaders and the names of their functions.
    pub shaders: Vec<(String, KernelNote)>,
    pub pipeline_hash: Option<[u64; 2]>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Note {
    #[serde(rename = "amdhsa.target")]
    target: Option<String>,
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<KernelNote>,
    #[serde(rename = "amdpal.pipelines")]
    pipelines: Vec<Pipeline>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Pipeline {
    #[serde(rename = ".internal_pipeline_hash")]
    hash: Option<[u64; 2]>,
    #[serde(rename = ".hardware_stages")]
    stages: BTreeMap<String, KernelNote>,
}

/// A ROCm kernel or, with the keys given as aliases, a graphics shader.
#[derive(Default, Deserialize)]
pub(crate) struct KernelNote {
    #[serde(rename = ".name")]
    name: Option<String>,
    #[serde(rename = ".symbol")]
    descriptor: Option<String>,
    #[serde(rename = ".entry_point")]
    entry_point: Option<String>,
    #[serde(rename = ".entry_point_symbol")]
    entry_point_symbol: Option<String>,
    #[serde(rename = ".vgpr_count")]
    pub vgprs: Option<u32>,
    #[serde(rename = ".agpr_count")]
    pub agprs: Option<u32>,
    #[serde(rename = ".sgpr_count")]
    pub sgprs: Option<u32>,
    #[serde(rename = ".vgpr_spill_count")]
    pub vgpr_spills: Option<u32>,
    #[serde(rename = ".sgpr_spill_count")]
    pub sgpr_spills: Option<u32>,
    #[serde(rename = ".group_segment_fixed_size", alias = ".lds_size")]
    pub lds_bytes: Option<u32>,
    #[serde(rename = ".private_segment_fixed_size", alias = ".scratch_memory_size")]
    pub scratch_bytes: Option<u32>,
    #[serde(rename = ".uses_dynamic_stack")]
    pub dynamic_stack: Option<bool>,
    #[serde(rename = ".wavefront_size")]
    pub wave_size: Option<u32>,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub max_workgroup_size: Option<u32>,
    #[serde(rename = ".kernarg_segment_size")]
    pub argument_bytes: Option<u32>,
}

impl Metadata {
    pub fn read(object: &CodeObject) -> Self {
        let mut metadata = Self::default();
        for area in note_areas(object) {
            let contents = object.warnings.check(PART, area.and_then(note_contents));
            for contents in contents.unwrap_or_default() {
                let mut reader = rmp_serde::Deserializer::from_read_ref(contents);
                reader.set_max_depth(MAX_DEPTH);
                if let Some(note) = object.warnings.check(PART, Note::deserialize(&mut reader)) {
                    metadata.add(note);
                }
            }
        }
        metadata
    }

    fn add(&mut self, note: Note) {
        if let Some(processor) = note.target.as_deref().and_then(processor) {
            self.processor = Some(processor.to_owned());
        }
        for kernel in note.kernels {
            let descriptor = kernel.descriptor.as_deref();
            let name = descriptor.and_then(|name| name.strip_suffix(DESCRIPTOR_SUFFIX));
            if let Some(name) = name.or(kernel.name.as_deref()) {
                self.kernels.insert(name.to_owned(), kernel);
            }
        }
        for pipeline in note.pipelines {
            self.pipeline_hash = self.pipeline_hash.or(pipeline.hash);
            for (stage, mut shader) in pipeline.stages {
                let name = shader.entry_point_symbol.take().or(shader.entry_point.take());
                let usual = || format!("_amdgpu_{}_main", stage.trim_start_matches('.'));
                self.shaders.push((name.unwrap_or_else(usual), shader));
            }
        }
    }
}

/// The `gfx942` of `amdgcn-amd-amdhsa--gfx942:xnack-`.
fn processor(target: &str) -> Option<&str> {
    target[target.find("gfx")?..].split([':', '+']).next()
}

/// The note sections, or the note segments of a file that has lost its sections.
fn note_areas(object: &CodeObject) -> Vec<object::Result<&[u8]>> {
    let (data, sections) = (object.bytes(), object.sections());
    if sections.is_empty() {
        let notes = object.layout.segments.iter().filter(|area| area.p_type(LE) == elf::PT_NOTE);
        return notes.filter_map(|area| area.data(LE, data).ok()).map(Ok).collect();
    }
    let notes = sections.iter().filter(|area| area.sh_type(LE) == elf::SHT_NOTE);
    notes.map(|area| area.data(LE, data)).collect()
}

fn note_contents(area: &[u8]) -> object::Result<Vec<&[u8]>> {
    let mut notes = NoteIterator::<Header>::new(LE, NOTE_ALIGNMENT, area)?;
    let mut contents = Vec::new();
    while let Some(note) = notes.next()? {
        if note.name() == NOTE_OWNER && note.n_type(LE) == NOTE_TYPE {
            contents.push(note.desc());
        }
    }
    Ok(contents)
}
