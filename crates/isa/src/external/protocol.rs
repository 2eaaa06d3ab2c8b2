//! What parent and child say to each other over the child's standard input and output.
//!
//! The child starts with a [`Reply`] that names the file it loaded. It answers each [`Request`]
//! with the GPU's name and then one reply for each instruction, up to the first that it rejects.
//! Every reply is sent at once, so after a crash the parent knows which word caused it.

use std::io::{self, Read, Write};

/// No field comes near this, so a longer one means that the stream is not this protocol.
const MAX_FIELD_BYTES: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Gpu {
    pub machine_id: u8,
    /// Empty if only the machine id is known.
    pub name: String,
    pub wave64: bool,
}

/// Asks for the instructions that start in the first `length` bytes of `code`.
pub(super) struct Request {
    pub gpu: Gpu,
    pub length: u32,
    pub code: Vec<u8>,
}

impl Request {
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut message = vec![self.gpu.machine_id, self.gpu.wave64.into()];
        message.extend(self.length.to_le_bytes());
        push_field(&mut message, self.gpu.name.as_bytes());
        push_field(&mut message, &self.code);
        out.write_all(&message)
    }

    pub fn read(input: &mut impl Read) -> io::Result<Self> {
        let [machine_id, wave64] = read_array(input)?;
        let length = u32::from_le_bytes(read_array(input)?);
        let gpu = Gpu { machine_id, name: read_text(input)?, wave64: wave64 != 0 };
        Ok(Self { gpu, length, code: read_field(input)? })
    }
}

pub(super) enum Reply {
    /// The library's file, or the GPU's name.
    Ready(String),
    /// Why the library cannot be loaded. For a GPU or a word, the text is empty.
    Refused(String),
    Instruction(u8, String),
}

impl Reply {
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let (mut message, text) = match self {
            Self::Ready(text) => (vec![b'R', 0], text),
            Self::Refused(text) => (vec![b'X', 0], text),
            Self::Instruction(size, text) => (vec![b'I', *size], text),
        };
        push_field(&mut message, text.as_bytes());
        out.write_all(&message)?;
        out.flush()
    }

    pub fn read(input: &mut impl Read) -> io::Result<Self> {
        match read_array(input)? {
            [b'R', 0] => read_text(input).map(Self::Ready),
            [b'X', 0] => read_text(input).map(Self::Refused),
            [b'I', size @ 1..=255] => read_text(input).map(|text| Self::Instruction(size, text)),
            _ => Err(nonsense()),
        }
    }
}

pub(super) fn nonsense() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "it wrote something unexpected")
}

fn push_field(message: &mut Vec<u8>, field: &[u8]) {
    let field = &field[..field.len().min(MAX_FIELD_BYTES)];
    message.extend((field.len() as u32).to_le_bytes());
    message.extend(field);
}

fn read_array<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn read_field(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let length = u32::from_le_bytes(read_array(input)?) as usize;
    if length > MAX_FIELD_BYTES {
        return Err(nonsense());
    }
    let mut field = vec![0; length];
    input.read_exact(&mut field).map(|()| field)
}

fn read_text(input: &mut impl Read) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&read_field(input)?).into_owned())
}
