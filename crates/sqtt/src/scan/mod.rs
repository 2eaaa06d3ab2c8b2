//! Finds dispatches without decoding time or waves, and cuts a part out of a trace.
//!
//! [`gfx9`] and [`rdna`] walk over the tokens and keep the registers; [`cut`] writes those back as
//! tokens. Positions count in nibbles, because gfx10 to gfx12 start tokens in either half of a byte.

mod cut;
mod gfx9;
mod rdna;
#[cfg(target_arch = "x86_64")]
mod simd_skip;

pub use cut::Cut;

use crate::generation::{HEADER_BYTES, header_word};
use crate::machine::has_vectors;
use crate::rdna::format::Format;
use crate::rdna::recent::RecentSlots;
use crate::registers::Registers;
use crate::{Error, Header, Program, Progress, Record, Sink};

/// Lists the dispatches and queue events of a trace, several times faster than a decode.
///
/// A trace may come whole or in chunks that each begin with a token. The scanner keeps what the
/// chunks so far wrote to the registers, so a clone of it is a point from which to scan or
/// [`cut`](Self::cut) the next chunk.
///
/// ```
/// use std::ops::ControlFlow;
/// use wavesight_sqtt::{Line, Pc, Record, Scanner};
///
/// // A gfx9 header, a write of the program's address, and a launch.
/// let trace = [0, 0xA0, 0, 0, 0, 0, 0, 0, 0x85, 0x18, 0x10, 0, 0, 0, 0x85, 0, 1, 0, 0, 0];
/// let launches = |trace: &[u8]| {
///     let mut found = Vec::new();
///     Scanner::new(trace)?.scan(trace, &mut |_: Pc| None::<Line>, &mut |record: Record<'_>| {
///         if let Record::Dispatch(launch) = record {
///             found.push(*launch);
///         }
///         ControlFlow::Continue(())
///     })?;
///     Ok::<_, wavesight_sqtt::Error>(found)
/// };
/// let launch = launches(&trace)?[0];
/// assert_eq!((launch.offset, launch.entry), (14, Pc::raw(0x1000)));
///
/// let cut = Scanner::new(&trace)?.cut(&trace, 14..20).to_vec();
/// assert_eq!(launches(&cut)?[0].entry, launch.entry);
/// # Ok::<(), wavesight_sqtt::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scanner {
    header: u64,
    /// The token table. It is `None` on gfx9.
    format: Option<&'static Format>,
    /// Whether the next chunk is the first, and so starts with the header.
    at_start: bool,
    /// Whether to use the vector path. It is set only if [`has_vectors`].
    vectors: bool,
    registers: Registers,
    recent: RecentSlots,
}

/// A scan says how far it has come after so many bytes.
const PROGRESS_BYTES: usize = 1 << 20;

/// The sink that gets the records of a scan, and the program that gives the unit of LDS.
struct ScanOutput<'a> {
    program: &'a mut dyn Program,
    sink: &'a mut dyn Sink,
}

/// The sink has asked the scan to stop.
struct Stopped;

impl ScanOutput<'_> {
    fn send(&mut self, record: Record<'_>) -> Result<(), Stopped> {
        self.sink.record(record).continue_value().ok_or(Stopped)
    }
}

impl Scanner {
    /// A scanner at the start of `trace`, of which only the header is read.
    pub fn new(trace: &[u8]) -> Result<Self, Error> {
        let Header { generation, well_formed, .. } = Header::parse(trace)?;
        let (format, header) = (crate::rdna::format_of(generation), header_word(trace)?);
        // From gfx10 on the header is a token. A decode would take any other for tokens of its own.
        if format.is_some() && !well_formed {
            return Err(Error::NotATrace { header });
        }
        Ok(Self {
            format,
            header,
            at_start: true,
            vectors: has_vectors(),
            registers: Registers::default(),
            recent: RecentSlots::NEW,
        })
    }

    /// Whether to use vector instructions where the processor has them, as is the default. The
    /// records are the same without; this is for testing and measuring that.
    pub fn with_vector_instructions(self, allowed: bool) -> Self {
        Self { vectors: allowed && has_vectors(), ..self }
    }

    /// Scans the next chunk. The first starts with the header.
    ///
    /// `sink` gets each [`Record::Dispatch`], and each [`Record::Event`] of a queue other than the
    /// loads and unloads of code objects. Their times are 0 and their offsets count from the start
    /// of `chunk`. It also gets a [`Record::Progress`] for each megabyte, which settles no time. Of
    /// `program`, only [`Program::lds_unit`] is used.
    ///
    /// Tokens are not checked, and a last one that the chunk's end cuts short is ignored. The only
    /// error is [`Error::Stopped`], after which the scanner is of no use for later chunks.
    pub fn scan(
        &mut self,
        chunk: &[u8],
        program: &mut dyn Program,
        sink: &mut dyn Sink,
    ) -> Result<(), Error> {
        let start = self.first_token();
        self.at_start = false;
        let end = self.walk(chunk, start, chunk.len(), &mut ScanOutput { program, sink });
        end.map(drop).map_err(|Stopped| Error::Stopped)
    }

    fn first_token(&self) -> usize {
        if self.at_start { 2 * HEADER_BYTES } else { 0 }
    }

    /// Applies the whole tokens that start from nibble `start` on and before byte `limit`, which is
    /// within `chunk`. Returns the nibble at which the last one ends.
    fn walk(
        &mut self,
        chunk: &[u8],
        start: usize,
        limit: usize,
        output: &mut ScanOutput<'_>,
    ) -> Result<usize, Stopped> {
        let (mut position, mut read) = (start, start / 2);
        loop {
            let pause = limit.min(read + PROGRESS_BYTES);
            position = match self.format {
                None => 2 * self.walk_gfx9(chunk, position / 2, pause, output)?,
                Some(format) => self.walk_rdna(format, chunk, position, pause, output)?,
            };
            if pause == limit {
                return Ok(position);
            }
            output.send(Record::Progress(&Progress::new(read as u64..pause as u64, 0..0)))?;
            read = pause;
        }
    }
}
