//! zlib and zstd, for compressed bundles and compressed debug sections.

use std::io::{self, Read};

use ruzstd::decoding::{DEFAULT_MAX_WINDOW_SIZE, StreamingDecoder};

use crate::error::{Error, ErrorKind, Fault};

/// The most that one bundle or section may expand to.
const MAX_EXPANDED_BYTES: u64 = 8 << 30;

#[derive(Clone, Copy)]
pub(crate) enum Method {
    Zlib,
    Zstd,
}

impl Method {
    /// The most that the format can expand by, which it does on a run of one byte.
    fn max_ratio(self) -> u64 {
        match self {
            Self::Zlib => 1032,
            Self::Zstd => 32768,
        }
    }
}

/// Expands zstd `data` that claims to hold `size` bytes, and never to more. `name` stands for it in
/// messages.
pub fn expand_zstd(name: &str, data: &[u8], size: u64) -> Result<Vec<u8>, Error> {
    expand("zstd data", Method::Zstd, data, size).map_err(|fault| fault.in_file(name))
}

/// Expands `data`, the contents of `part`, which claims to hold `size` bytes.
///
/// The claim is never allocated: the buffer grows with what the data really holds.
pub(crate) fn expand(part: &str, method: Method, data: &[u8], size: u64) -> Result<Vec<u8>, Fault> {
    if size > MAX_EXPANDED_BYTES {
        let limit = MAX_EXPANDED_BYTES >> 30;
        let message = format!("{part} claims to expand to {size} bytes; the limit is {limit} GiB");
        return Err(Fault::new(ErrorKind::TooLarge, message));
    }
    if size / method.max_ratio() > data.len() as u64 {
        let cause = format!("{} bytes cannot expand to the {size} that it claims", data.len());
        return Err(Fault::damaged(part, cause));
    }
    let expanded = read(method, data, size).map_err(|cause| Fault::damaged(part, cause))?;
    let found = match expanded.len() as u64 {
        found if found == size => return Ok(expanded),
        found if found > size => "more".to_owned(),
        found => found.to_string(),
    };
    Err(Fault::damaged(part, format!("it claims to expand to {size} bytes, but gives {found}")))
}

/// Reads at most one byte more than `size`.
fn read(method: Method, data: &[u8], size: u64) -> io::Result<Vec<u8>> {
    let mut expanded = Vec::new();
    match method {
        Method::Zlib => {
            flate2::bufread::ZlibDecoder::new(data).take(size + 1).read_to_end(&mut expanded)?;
        }
        Method::Zstd => {
            // lld compresses a section as several frames.
            let mut rest = data;
            let window = size.max(DEFAULT_MAX_WINDOW_SIZE);
            while !rest.is_empty() && (expanded.len() as u64) < size {
                let frame = StreamingDecoder::new_with_max_window_size(&mut rest, window);
                let room = size + 1 - expanded.len() as u64;
                frame.map_err(io::Error::other)?.take(room).read_to_end(&mut expanded)?;
            }
        }
    }
    Ok(expanded)
}
