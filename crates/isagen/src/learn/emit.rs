//! Writes a table file: JSON with one entry on each line, and structures as arrays to keep it small.

use std::collections::HashMap;

use serde_json::{Value, json};
use wavesight_isa::generator_support::{
    Field, Form, Number, Operand, Piece, PieceId, Shape, ShapeId, Style,
};

use super::LearnedOpcodes;
use super::arena::{Arena, Interned};

/// Numbers the pieces and shapes that the rows use; failed guesses have left others in the arena.
struct Writer<'a> {
    arena: &'a Arena,
    pieces: Interned<String>,
    shapes: Interned<String>,
    numbers: HashMap<PieceId, u16>,
}

pub fn file(targets: &[&str], llvm_version: u32, arena: &Arena, rows: &LearnedOpcodes) -> String {
    let mut writer = Writer {
        arena,
        pieces: Interned::default(),
        shapes: Interned::default(),
        numbers: HashMap::new(),
    };
    let mut formats = Vec::new();
    for (format, opcodes) in rows {
        let mut lines = Vec::new();
        for (opcode, rows) in opcodes {
            for (row, targets) in rows {
                let shapes: Vec<_> = row.shapes.iter().map(|&shape| writer.shape(shape)).collect();
                lines.push(json!([opcode, targets, row.stem, shapes]).to_string());
            }
        }
        formats.push(format!("[\"{format:?}\",{}]", array(&lines)));
    }
    format!(
        "{{\"@generated\":\"by `cargo run --release -p wavesight-isagen -- generate` from LLVM {llvm_version}; do not edit\",\n\
         \"targets\":{},\n\"opcodes\":{},\n\"shapes\":{},\n\"pieces\":{}}}\n",
        json!(targets),
        array(&formats),
        array(&writer.shapes.items),
        array(&writer.pieces.items),
    )
}

impl Writer<'_> {
    fn shape(&mut self, id: Option<ShapeId>) -> Option<u16> {
        let value = match &self.arena.shapes.items[usize::from(id?.0)] {
            Shape::Form(Form { size, literal_sources, pieces }) => {
                json!({"Form": [size, fields(literal_sources), self.pieces(pieces)]})
            }
            Shape::If { field: tested, equals, then, otherwise } => {
                json!({"If": [field(tested), equals, self.shape(*then), self.shape(*otherwise)]})
            }
        };
        Some(self.shapes.add(value.to_string()))
    }

    fn pieces(&mut self, ids: &[PieceId]) -> Vec<u16> {
        ids.iter().map(|&id| self.piece(id)).collect()
    }

    fn piece(&mut self, id: PieceId) -> u16 {
        if let Some(&number) = self.numbers.get(&id) {
            return number;
        }
        let value = match self.arena.get(id) {
            Piece::Text(text) => json!({"Text": text}),
            Piece::Operand(Operand {
                lead,
                field: at,
                scale,
                offset,
                dwords,
                bank,
                constants,
                modifier,
            }) => {
                json!({"Operand": [lead, field(at), scale, offset, dwords, name(bank), name(constants), name(modifier)]})
            }
            Piece::Number(Number { lead, field: at, style, hide_zero }) => {
                let style = match style {
                    Style::Constant(ty) => json!({"Constant": name(ty)}),
                    Style::Dependencies { has_hold_count } => {
                        json!({"Dependencies": [has_hold_count]})
                    }
                    style => name(style),
                };
                json!({"Number": [lead, field(at), style, hide_zero]})
            }
            Piece::Sequence(pieces) => json!({"Sequence": self.pieces(pieces)}),
            Piece::Choice { selector, options } => {
                json!({"Choice": [fields(selector), self.pieces(options)]})
            }
            Piece::Invalid => json!("Invalid"),
        };
        let number = self.pieces.add(value.to_string());
        self.numbers.insert(id, number);
        number
    }
}

fn name(variant: &impl std::fmt::Debug) -> Value {
    json!(format!("{variant:?}"))
}

fn field(field: &Field) -> Value {
    json!([field.low, field.width])
}

fn fields(fields: &[Field]) -> Value {
    fields.iter().map(field).collect()
}

fn array(lines: &[String]) -> String {
    format!("[\n{}\n]", lines.join(",\n"))
}
