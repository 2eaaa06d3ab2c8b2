//! Delivers the waves of one engine in order of time, long ones in pieces.

use std::collections::BTreeMap;
use std::path::PathBuf;

use wavesight_sqtt::{Cycle, Generation, PieceRules, Progress, Record};

use super::occupancy::WaveStarts;
use super::series::OtherSimdFiles;
use super::wave::{self, Wanted, WaveReader};
use super::{UiFolder, v2};
use crate::ui_format::FileSpan;
use crate::{Context, Error, Fold};

/// The rules for wave files, in bytes of those. Waves that come whole have up to about 30,000
/// instructions.
pub(super) const PIECE_RULES: PieceRules =
    PieceRules { long_bytes: 1 << 20, step_bytes: 1 << 16, evidence_entries: 0 };
/// About what an instruction takes in a file.
const ROW_BYTES: usize = 16;
/// Time is settled after so many pieces' worth of instructions, since that has a price.
const PIECES_PER_PROGRESS: usize = 8;

/// The wave files of one engine.
pub(super) struct Schedule<'a> {
    pub folder: &'a UiFolder,
    pub files: &'a [&'a FileSpan],
    pub starts: &'a WaveStarts,
    pub rules: PieceRules,
}

/// A file that has more to deliver.
enum Pending<'a> {
    Unopened { is_long: bool },
    Open(Box<WaveReader<'a>>),
}

impl<'a> Schedule<'a> {
    /// Returns why some could not be read, by their index in `files`.
    pub fn deliver<F: Fold>(
        &self,
        other_simd: &mut OtherSimdFiles<'_>,
        context: &Context<'_>,
        fold: &mut F,
    ) -> BTreeMap<usize, Error> {
        let goes_on = || context.code.go_on().is_continue();
        // By the time from which each has yet to be delivered. That is taken from the files, so
        // that an index which disagrees with them changes no figure.
        let mut queue = BTreeMap::new();
        for index in (0..self.files.len()).take_while(|_| goes_on()) {
            let (begin, size) = wave::begin_and_size(&self.path(index)).unwrap_or((Cycle::MIN, 0));
            let is_long = F::PIECES && size > self.rules.long_bytes as u64;
            queue.insert((begin, index), Pending::Unopened { is_long });
        }
        let (mut faults, mut unsettled_rows) = (BTreeMap::new(), 0);
        while let Some(((time, index), pending)) = queue.pop_first().filter(|_| goes_on()) {
            if unsettled_rows / PIECES_PER_PROGRESS >= self.piece_rows() {
                other_simd.deliver_until(time, context, fold);
                fold.record(Record::Progress(&Progress::new(0..0, Cycle::MIN..time)), context);
                unsettled_rows = 0;
            }
            match self.deliver_next(index, pending, &mut unsettled_rows, context, fold) {
                Ok(Some((reached, rest))) => {
                    queue.insert((reached.max(time), index), rest);
                    continue;
                }
                Ok(None) => {}
                Err(fault) => drop(faults.insert(index, fault)),
            }
            self.folder.note_change(&self.path(index));
        }
        faults
    }

    fn path(&self, index: usize) -> PathBuf {
        self.folder.file(&self.files[index].0)
    }

    fn piece_rows(&self) -> usize {
        self.rules.step_bytes / ROW_BYTES
    }

    /// Delivers a whole wave or its next piece, and adds its instructions to `rows`. If there is
    /// more, it returns that with the time that the wave has reached.
    fn deliver_next<F: Fold>(
        &self,
        index: usize,
        pending: Pending<'a>,
        rows: &mut usize,
        context: &Context<'_>,
        fold: &mut F,
    ) -> Result<Option<(Cycle, Pending<'a>)>, Error> {
        let listing = self.folder.listing().ok();
        let (mut reader, is_long) = match pending {
            Pending::Open(reader) => (reader, true),
            Pending::Unopened { is_long } => {
                let wanted = Wanted { pieces: is_long, timeline: F::TIMELINES };
                let reader = WaveReader::open(&self.path(index), listing, self.starts, wanted)?;
                (Box::new(reader), is_long)
            }
        };
        let piece = reader.read(if is_long { self.piece_rows() } else { usize::MAX });
        let mut piece = piece.inspect_err(|_| {
            // A wave that has begun must end.
            if reader.wave.earlier_instructions > 0 {
                reader.wave.ended = false;
                fold.wave(&reader.wave, context);
            }
        })?;
        *rows += piece.instructions.len();
        if let Some(last) = piece.instructions.last().filter(|_| !reader.is_finished()) {
            fold.piece(&piece, context);
            return Ok(Some((last.time, Pending::Open(reader))));
        }
        // From gfx10 on, the end of the program has no entry in any form.
        if let Some(listing) =
            listing.filter(|it| it.is_v2 && context.generation == Generation::Gfx9)
        {
            v2::add_end(&mut piece, listing);
        }
        fold.wave(&piece, context);
        Ok(None)
    }
}
