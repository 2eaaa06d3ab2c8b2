//! The file of one wave.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use wavesight_sqtt::{
    Category, Cycle, Instruction, Misfit, MisfitCause, Pc, Place, Span, State, UnknownCode, Wave,
};

use super::Listing;
use super::json::{self, LongList, RowReader};
use super::occupancy::WaveStarts;
use crate::Error;
use crate::ui_format::{Columns, InstructionRow, StateRow, Time, WaveExtras, WaveFile};

/// The keys before the first list of a file lie within so many bytes.
const HEAD_BYTES: u64 = 2048;

#[derive(Default, Deserialize)]
pub(super) struct Life {
    pub begin: Time,
    pub end: Time,
}

/// When the wave of a file ran.
pub(super) fn life(path: &Path) -> Result<Life, Error> {
    Ok(json::read_outline::<WaveFile<Life>>(path, |_, text| json::skip_rows(text))?.wave)
}

/// When it began, and the file's size. With keys in the usual order, little of it is read.
pub(super) fn begin_and_size(path: &Path) -> Option<(Cycle, u64)> {
    // Opening a named pipe would wait for ever.
    let size = fs::metadata(path).ok().filter(fs::Metadata::is_file)?.len();
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    File::open(path).ok()?.take(HEAD_BYTES).read_to_end(&mut head).ok()?;
    head.truncate(head.iter().position(|&byte| byte == b'[').unwrap_or(0));
    head.extend(b"null}}");
    let found = serde_json::from_slice::<WaveFile<Life>>(&head).map(|file| file.wave);
    Some((found.or_else(|_| life(path)).ok()?.begin.0, size))
}

/// What to read of a file.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    /// Whether it will be read in pieces, so that its rows are not to be held.
    pub pieces: bool,
    pub timeline: bool,
}

/// A file that has no damage, and how far it has been read.
pub(super) struct WaveReader<'a> {
    /// The wave without its lists. All else is known from the start.
    pub wave: Wave,
    listing: Option<&'a Listing>,
    rows: RowReader<InstructionRow>,
    states: RowReader<StateRow>,
}

/// What all the instructions of a file show.
#[derive(Default)]
struct Survey {
    rows: usize,
    /// How many of them are counted in the totals of `rocprof` v2.
    issued: u64,
    first_pc: Option<Pc>,
    misfit: Option<Misfit>,
}

impl Survey {
    fn add(&mut self, row: &InstructionRow, listing: Option<&Listing>) {
        let (category, pc) = category_and_pc(row, self.rows, listing);
        if pc.is_none() && self.misfit.is_none() && category != Category::Context {
            let is_known = category != Category::Unfinished;
            let cause = if is_known { MisfitCause::NoCode } else { MisfitCause::Unfinished };
            self.misfit = Some(Misfit::new(self.rows, Pc::NULL, 0, cause));
        }
        self.first_pc.get_or_insert(pc.unwrap_or(Pc::NULL));
        self.issued += u64::from(category != Category::Immediate);
        self.rows += 1;
    }
}

#[inline]
fn category_and_pc(
    row: &InstructionRow,
    index: usize,
    listing: Option<&Listing>,
) -> (Category, Option<Pc>) {
    // Line 0 means "unmatched", but without function headers it is the first instruction too.
    let matched = row.line != 0 || index == 0;
    let pc = listing.filter(|_| matched).and_then(|listing| listing.pc_of_line(row.line));
    (Category::from_number(row.category).unwrap_or(Category::Unfinished), pc)
}

impl<'a> WaveReader<'a> {
    /// Reads all of the file, so that nothing of a damaged one is delivered.
    pub fn open(
        path: &Path,
        listing: Option<&'a Listing>,
        starts: &WaveStarts,
        wanted: Wanted,
    ) -> Result<Self, Error> {
        let (mut rows, mut states, mut survey) =
            (LongList::default(), LongList::default(), Survey::default());
        let file = json::read_outline::<WaveFile>(path, |keys, text| {
            if keys == ["wave", "instructions"] {
                rows = LongList::skim(text, !wanted.pieces, |row| survey.add(row, listing))?;
            } else if keys == ["wave", "timeline"] {
                states = LongList::skim(text, wanted.timeline && !wanted.pieces, |_| {})?;
            } else {
                json::skip_rows(text)?;
            }
            Ok(())
        });
        let WaveFile { wave: json, wavesight: extras, .. } = file?;
        json.instructions.iter().flatten().for_each(|Columns(row)| survey.add(row, listing));

        let place =
            Place { cu: json.cu.unwrap_or(starts.assumed_unit), simd: json.simd, slot: json.slot };
        let mut wave = starts.wave(place, json.begin.0, json.end.0);
        let misfit_at = |index, cause| Misfit::new(index, Pc::NULL, 0, cause);
        // `rocprof` v2 drops the rest of a wave that it cannot follow.
        let cut_short = json.info.filter(|issued| issued.total() > survey.issued);
        wave.misfit =
            survey.misfit.or(cut_short.map(|_| misfit_at(survey.rows, MisfitCause::DataLost)));
        if let Some(WaveExtras { ended, lost_data, misfit, unknown_code }) = extras {
            wave.unknown_code = unknown_code.map(|(offset, code)| UnknownCode::new(offset, code));
            (wave.ended, wave.lost_data) = (ended, lost_data);
            wave.misfit = wave.misfit.or(misfit.map(|at| misfit_at(at, MisfitCause::NoCode)));
        }
        if wave.entry.is_null() {
            wave.entry = survey.first_pc.unwrap_or(Pc::NULL);
        }
        let states = match wanted.timeline {
            true => states.rows(path, json.timeline),
            false => LongList::default().rows(path, None),
        };
        Ok(Self { wave, listing, rows: rows.rows(path, json.instructions), states })
    }

    pub fn is_finished(&self) -> bool {
        self.rows.len() == 0
    }

    /// The next piece. It has about `most` instructions or spans, and the same share of each.
    pub fn read(&mut self, most: usize) -> Result<Wave, Error> {
        let pieces = self.rows.len().max(self.states.len()).div_ceil(most.max(1));
        let pieces = pieces.min(self.rows.len()).max(1);
        let (rows, spans) = (self.rows.len().div_ceil(pieces), self.states.len().div_ceil(pieces));
        let mut piece = self.wave.clone();
        piece.instructions.reserve(rows);
        self.rows.read(rows, |row| {
            let index = piece.earlier_instructions + piece.instructions.len();
            let (category, pc) = category_and_pc(&row, index, self.listing);
            let pc = pc.unwrap_or(Pc::NULL);
            piece.instructions.push(Instruction::new(
                row.time.0,
                category,
                row.stall,
                row.duration,
                pc,
            ));
        })?;
        self.states.read(spans, |StateRow { state, duration }| {
            let states = [State::Empty, State::Idle, State::Exec, State::Wait, State::Stall];
            let state = states.get(usize::from(state)).copied().unwrap_or(State::Empty);
            piece.timeline.push(Span { state, duration });
        })?;
        self.wave.earlier_instructions += rows;
        Ok(piece)
    }
}
