//! Any ELF file or bundle gives answers, or messages that name it.

#![no_main]

use libfuzzer_sys::fuzz_target;
use wavesight_codeobj::{CodeObject, Container, Error};

fuzz_target!(|file: &[u8]| {
    let errors = match Container::from_bytes("f", file.to_vec()) {
        Ok(it) => it
            .objects()
            .flat_map(|it| it.map_or_else(|error| vec![error], ask_everything))
            .collect(),
        Err(error) => vec![error],
    };
    for message in errors.iter().map(Error::to_string) {
        assert!(message.starts_with("f: ") || message.starts_with("f ("), "{message}");
    }
});

fn ask_everything(object: CodeObject) -> Vec<Error> {
    let symbolizer = object.symbolizer();
    for section in object.code_sections().take(4) {
        for offset in (0..section.bytes.len().min(2048) as u64).step_by(68) {
            let address = section.address + offset;
            assert!(object.code_at(address).is_some() && object.file_offset(address).is_some());
            assert!(!symbolizer.frames(address).is_empty());
            symbolizer.source_column(address);
            symbolizer.data_symbol(address).map(|symbol| symbolizer.declaration(symbol));
            object.text_at(address);
            object.function_at(address).map(|function| function.demangled());
        }
    }
    for kernel in object.kernels() {
        assert!(object.code_at(kernel.address).is_some());
        kernel.demangled();
    }
    object.pipeline_hash();
    object.has_line_table();
    object.warnings()
}
