//! Writes ELF files and bundles, including the odd ones that no linker would.

use std::io::Read;

use md5::{Digest, Md5};

pub const GFX900: u8 = 0x2c;
pub const GFX942: u8 = 0x4c;
pub const GFX1100: u8 = 0x41;
pub const GFX1250: u8 = 0x49;

pub const NO_TYPE: u8 = 0;
pub const OBJECT: u8 = 1;
pub const FUNCTION: u8 = 2;

/// Appends each value's low bytes, little-endian.
fn put(out: &mut Vec<u8>, fields: &[(u64, usize)]) {
    out.extend(fields.iter().flat_map(|&(value, size)| value.to_le_bytes().into_iter().take(size)));
}

struct Section {
    name: u64,
    kind: u64,
    flags: u64,
    data: Vec<u8>,
}

/// A relocatable object. As in Mesa's, sections are not aligned and one table has all the names.
pub struct Elf {
    processor: u64,
    machine: u8,
    strings: Vec<u8>,
    symbols: Vec<u8>,
    sections: Vec<Section>,
}

impl Elf {
    pub fn gpu(machine: u8) -> Self {
        Self { processor: 224, machine, strings: vec![0], symbols: vec![0; 24], sections: vec![] }
    }

    pub fn x86() -> Self {
        Self { processor: 62, ..Self::gpu(0) }
    }

    fn string(&mut self, text: &str) -> u64 {
        let offset = self.strings.len();
        self.strings.extend(text.bytes().chain([0]));
        offset as u64
    }

    fn section(&mut self, name: &str, kind: u64, flags: u64, data: &[u8]) -> u16 {
        let name = self.string(name);
        self.sections.push(Section { name, kind, flags, data: data.to_vec() });
        self.sections.len() as u16
    }

    pub fn code(&mut self, name: &str, data: &[u8]) -> u16 {
        self.section(name, 1, 0b110, data)
    }

    pub fn data(&mut self, name: &str, data: &[u8]) -> u16 {
        self.section(name, 1, 0b010, data)
    }

    /// A section that claims to expand to `size` bytes.
    pub fn compressed(&mut self, name: &str, size: u64, zlib: &[u8]) {
        let mut data = Vec::new();
        put(&mut data, &[(1, 8), (size, 8), (1, 8)]);
        self.section(name, 1, 0x800, &[&data, zlib].concat());
    }

    pub fn symbol(&mut self, name: &str, kind: u8, section: u16, value: u64, size: u64) {
        let name = self.string(name);
        let fields = [(name, 4), (kind.into(), 2), (section.into(), 2), (value, 8), (size, 8)];
        put(&mut self.symbols, &fields);
    }

    pub fn metadata(&mut self, map: &serde_json::Value) {
        self.note(&rmp_serde::to_vec(map).unwrap());
    }

    pub fn note(&mut self, contents: &[u8]) {
        let mut note = Vec::new();
        let padded = contents.len().next_multiple_of(4);
        put(&mut note, &[(7, 4), (padded as u64, 4), (32, 4)]);
        note.extend(b"AMDGPU\0\xa5".iter().chain(contents));
        note.resize(20 + padded, 0);
        self.section(".note", 7, 0, &note);
    }

    pub fn finish(mut self) -> Vec<u8> {
        let symbols = std::mem::take(&mut self.symbols);
        self.section(".symtab", 2, 0, &symbols);
        let strings = self.section(".strtab", 3, 0, &[]);
        self.sections.last_mut().unwrap().data = self.strings;
        let (mut body, mut table) = (vec![0xee], vec![0; 64]);
        for Section { name, kind, flags, data } in &self.sections {
            let (offset, size) = (64 + body.len() as u64, data.len() as u64);
            let (link, entry_size) = if *kind == 2 { (strings.into(), 24) } else { (0, 0) };
            put(&mut table, &[(*name, 4), (*kind, 4), (*flags, 8), (0, 8), (offset, 8), (size, 8)]);
            put(&mut table, &[(link, 4), (0, 4), (256, 8), (entry_size, 8)]);
            body.extend(data);
        }
        let mut file = b"\x7fELF\x02\x01\x01\x40\x02\0\0\0\0\0\0\0".to_vec();
        put(&mut file, &[(1, 2), (self.processor, 2), (1, 4), (0, 8), (0, 8)]);
        put(&mut file, &[(64 + body.len() as u64, 8), (self.machine.into(), 4), (64, 2), (0, 4)]);
        put(&mut file, &[(64, 2), (u64::from(strings) + 1, 2), (strings.into(), 2)]);
        [file, body, table].concat()
    }
}

/// A code object with nothing but `code`.
pub fn bare(machine: u8, code: &[u8]) -> Vec<u8> {
    let mut elf = Elf::gpu(machine);
    elf.code(".text", code);
    elf.finish()
}

/// A plain bundle: the empty entry of the host, and one for each (target, code object).
pub fn bundle(objects: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let gpus = objects.iter().map(|(gpu, elf)| (format!("hipv4-amdgcn-amd-amdhsa--{gpu}"), &**elf));
    let entries: Vec<_> = [("host-x86_64-linux".into(), &[][..])].into_iter().chain(gpus).collect();
    let mut out = b"__CLANG_OFFLOAD_BUNDLE__".to_vec();
    put(&mut out, &[(entries.len() as u64, 8)]);
    let mut offset = 32 + entries.iter().map(|(id, _)| 24 + id.len()).sum::<usize>();
    for (id, elf) in &entries {
        put(&mut out, &[(offset as u64, 8), (elf.len() as u64, 8), (id.len() as u64, 8)]);
        out.extend(id.bytes());
        offset += elf.len();
    }
    out.extend(entries.iter().flat_map(|(_, elf)| elf.iter()));
    out
}

#[derive(Clone, Copy, Debug)]
pub enum Method {
    Zlib,
    Zstd,
}

pub fn compress(method: Method, data: &[u8]) -> Vec<u8> {
    match method {
        Method::Zlib => {
            let mut out = Vec::new();
            flate2::read::ZlibEncoder::new(data, Default::default()).read_to_end(&mut out).unwrap();
            out
        }
        Method::Zstd => {
            ruzstd::encoding::compress_to_vec(data, ruzstd::encoding::CompressionLevel::Fastest)
        }
    }
}

/// A compressed bundle that claims to expand to `claimed` bytes.
pub fn compressed_claiming(claimed: u64, version: u64, method: Method, plain: &[u8]) -> Vec<u8> {
    let data = compress(method, plain);
    let mut out = b"CCOB".to_vec();
    put(&mut out, &[(version, 2), (method as u64, 2)]);
    match version {
        1 => put(&mut out, &[(claimed, 4)]),
        2 => put(&mut out, &[(24 + data.len() as u64, 4), (claimed, 4)]),
        _ => put(&mut out, &[(32 + data.len() as u64, 8), (claimed, 8)]),
    }
    [&out, &Md5::digest(plain)[..8], &data].concat()
}

pub fn compressed(version: u64, method: Method, plain: &[u8]) -> Vec<u8> {
    compressed_claiming(plain.len() as u64, version, method, plain)
}

/// A host program with one bundle for each translation unit.
pub fn host_program(bundles: &[Vec<u8>]) -> Vec<u8> {
    let mut section = Vec::new();
    for bundle in bundles {
        section.resize(section.len().next_multiple_of(4096), 0);
        section.extend(bundle);
    }
    section.push(0);
    let mut elf = Elf::x86();
    elf.data(".hip_fatbin", &section);
    elf.finish()
}
