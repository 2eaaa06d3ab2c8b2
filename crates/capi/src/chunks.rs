//! The quick scan and the standalone cut, on a trace that comes in numbered chunks.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ops::ControlFlow;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use wavesight_sqtt::{Dispatch, Event, Generation, Line, Pc, Program, Record, Scanner, Sink};

use crate::deliver::Deliverer;
use crate::handle::Handle;
use crate::objects::Objects;
use crate::types::{HandleId, RecordCallback, Status};
use crate::{bytes, guarded, lock};

const HEADER_BYTES: usize = 8;
/// How many chunks, counted back from the latest, can still be cut.
const KEPT_STARTS: usize = 1024;
/// The scan of a chunk waits this long for the scan of the chunk before it to begin.
const SCAN_TIMEOUT: Duration = Duration::from_millis(100);

/// The state at the start of a chunk; `None` in a stream whose header is unknown.
type ChunkStart = Option<Arc<Scanner>>;

/// The chunks of a handle's trace.
#[derive(Default)]
pub struct Stream {
    chunks: Mutex<Chunks>,
    scan_ended: Condvar,
}

#[derive(Default)]
struct Chunks {
    starts: BTreeMap<u64, ChunkStart>,
    being_scanned: Vec<u64>,
}

/// Marks a chunk as being scanned.
struct Scanning<'a> {
    stream: &'a Stream,
    index: u64,
}

impl Drop for Scanning<'_> {
    fn drop(&mut self) {
        let being_scanned = &mut lock(&self.stream.chunks).being_scanned;
        if let Some(place) = being_scanned.iter().position(|&index| index == self.index) {
            being_scanned.swap_remove(place);
        }
        self.stream.scan_ended.notify_all();
    }
}

enum Found {
    Dispatch(Dispatch),
    Event(Event),
}

/// A program that gives only the unit of LDS, since a scan asks for no instructions.
struct LdsUnits<'a>(&'a Objects);

impl Program for LdsUnits<'_> {
    fn line(&mut self, _: Pc) -> Option<Line> {
        None
    }

    fn lds_unit(&mut self, entry: Pc) -> Option<u32> {
        self.0.lds_unit(entry)
    }
}

fn first_start(chunk: &[u8]) -> ChunkStart {
    Scanner::new(chunk).ok().map(Arc::new)
}

impl Stream {
    /// Scans one chunk. The records are delivered only afterwards, because a callback may block and
    /// the next chunk must not have to wait for it.
    fn scan(&self, index: u64, chunk: &[u8], objects: &Objects) -> Result<Vec<Found>, Status> {
        lock(&self.chunks).being_scanned.push(index);
        let _scanning = Scanning { stream: self, index };
        let mut start = if index == 0 {
            lock(&self.chunks).starts.clear();
            first_start(chunk)
        } else {
            self.await_start(index)?
        };
        let mut found = Vec::new();
        if let Some(scanner) = &mut start {
            let mut keep = |record: Record<'_>| {
                match record {
                    Record::Dispatch(launch) => found.push(Found::Dispatch(*launch)),
                    Record::Event(event) => found.push(Found::Event(*event)),
                    _ => {}
                }
                ControlFlow::Continue(())
            };
            let result = Arc::make_mut(scanner).scan(chunk, &mut LdsUnits(objects), &mut keep);
            result.map_err(|_| Status::ERROR)?;
        }
        let starts = &mut lock(&self.chunks).starts;
        starts.insert(index.saturating_add(1), start);
        if starts.len() > KEPT_STARTS {
            starts.pop_first();
        }
        Ok(found)
    }

    /// Waits for the state at the start of a chunk. A scan that has begun is sure to end, so the
    /// time limit applies only until it begins.
    fn await_start(&self, index: u64) -> Result<ChunkStart, Status> {
        let deadline = Instant::now() + SCAN_TIMEOUT;
        let mut chunks = lock(&self.chunks);
        loop {
            if let Some(start) = chunks.starts.get(&index) {
                return Ok(start.clone());
            }
            let wait = match chunks.being_scanned.contains(&(index - 1)) {
                true => Some(SCAN_TIMEOUT),
                false => deadline.checked_duration_since(Instant::now()),
            };
            let woken = self.scan_ended.wait_timeout(chunks, wait.ok_or(Status::OUT_OF_RESOURCES)?);
            chunks = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    fn kept_start(&self, index: u64, chunk: &[u8]) -> Result<ChunkStart, Status> {
        match index {
            0 => Ok(first_start(chunk)),
            _ => lock(&self.chunks).starts.get(&index).cloned().ok_or(Status::INVALID_ARGUMENT),
        }
    }
}

/// Lists the dispatches and events of one chunk.
///
/// # Safety
///
/// `data` must be null or point to `size` bytes, and `records` must accept `userdata`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_quick_scan(
    handle: HandleId,
    index: u64,
    data: *const c_void,
    size: u64,
    records: Option<RecordCallback>,
    userdata: *mut c_void,
) -> Status {
    guarded(|| {
        // SAFETY: the caller vouches for the bytes.
        let chunk = unsafe { bytes(data, size) }?;
        // Callers scan nothing to ask whether scanning is supported.
        if chunk.is_empty() {
            return Ok(());
        } else if chunk.len() < HEADER_BYTES {
            return Err(Status::INVALID_ARGUMENT);
        }
        let handle = Handle::find(handle)?;
        let found = handle.stream.scan(index, chunk, &handle.objects())?;
        let is_header = index == 0 && chunk.len() == HEADER_BYTES;
        if is_header && Generation::detect(chunk) == Ok(Generation::Gfx9) {
            return Ok(());
        }
        let records = records.ok_or(Status::INVALID_ARGUMENT)?;
        // SAFETY: the caller vouches for the callback and its user data.
        let mut sink = unsafe { Deliverer::new(records, userdata) }.with_byte_offsets();
        let _ = found.iter().try_for_each(|found| match found {
            Found::Dispatch(launch) => sink.record(Record::Dispatch(launch)),
            Found::Event(event) => sink.record(Record::Event(event)),
        });
        sink.status().result()
    })
}

/// Makes a trace of its own from a part of one chunk.
///
/// # Safety
///
/// Unless null, `data` must point to `size` bytes, `out_size` to a number, and `out` to that many
/// writable bytes apart from `data`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_build_standalone(
    handle: HandleId,
    index: u64,
    data: *const c_void,
    size: u64,
    begin: u64,
    end: u64,
    out: *mut c_void,
    out_size: *mut u64,
) -> Status {
    let has_null = data.is_null() || out.is_null() || out_size.is_null();
    if has_null || end.saturating_sub(begin) <= HEADER_BYTES as u64 || end > size {
        return Status::INVALID_ARGUMENT;
    }
    guarded(|| {
        // SAFETY: the caller vouches for the bytes.
        let chunk = unsafe { bytes(data, size) }?;
        let start = Handle::find(handle)?.stream.kept_start(index, chunk)?;
        let cut = start.ok_or(Status::NOT_IMPLEMENTED)?.cut(chunk, begin as usize..end as usize);
        // SAFETY: the caller vouches for the number.
        let capacity = unsafe { out_size.replace(cut.size() as u64) };
        if capacity < cut.size() as u64 {
            return Err(Status::OUT_OF_RESOURCES);
        }
        // SAFETY: the pieces together fit the capacity, and none of them overlaps `out`.
        cut.pieces().fold(out.cast::<u8>(), |next, piece| unsafe {
            next.copy_from_nonoverlapping(piece.as_ptr(), piece.len());
            next.add(piece.len())
        });
        Ok(())
    })
}
