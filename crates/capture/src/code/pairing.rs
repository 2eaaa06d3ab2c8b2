//! Finds the code object for waves whose PCs name none that we have.
//!
//! A file is paired with an entry point if it has a kernel that could start there, the sampled waves
//! follow that kernel, and no other file does as well.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use wavesight_codeobj::{CodeObject, ErrorKind};
use wavesight_sqtt::{CodeObjectId, Generation, Pc, Wave};

use super::samples::Samples;
use super::{Code, CodeFile, MissingCode, file};
use crate::find::names;

/// Loaders put a code object at the start of a page.
const PAGE_BYTES: u64 = 4096;
/// The stub that a kernel with preloaded arguments skips.
const PRELOAD_STUB_BYTES: u64 = 256;

#[derive(Clone)]
pub(crate) struct Candidate {
    pub file: Arc<CodeFile>,
    /// The id in its name, if `rocprofv3` named it.
    pub id: Option<CodeObjectId>,
    /// Whether its name makes it part of the run's process, which needs no remark to the user.
    pub own: bool,
}

impl Candidate {
    pub(super) fn may_hold(&self, id: CodeObjectId) -> bool {
        id == CodeObjectId::NONE || (!self.own && self.id.is_none_or(|own| own == id))
    }
}

pub(super) struct Pairing {
    pub path: PathBuf,
    pub object: Arc<CodeObject>,
    pub inferred: bool,
    id: CodeObjectId,
    base: u64,
}

impl Pairing {
    fn address_of(&self, pc: Pc) -> Option<u64> {
        match pc.code_object {
            id if id != self.id => None,
            CodeObjectId::NONE => file::offset_in(&self.object, self.base, pc.address),
            _ => Some(pc.address),
        }
    }

    fn fits(&self, sample: &Wave, generation: Generation) -> bool {
        let mut program = |pc| self.object.line_at(self.address_of(pc)?, generation);
        sample.fits(generation, &mut program)
    }
}

/// The pairings of a run, which are sought when they are first needed.
///
/// The first kernels are paired from the start of the run. The rest of it is read only for a PC
/// that their code objects do not hold. So the answer for a PC does not depend on what was asked
/// before.
#[derive(Default)]
pub(crate) struct Pairings {
    first: OnceLock<Search>,
    all: OnceLock<Search>,
}

#[derive(Default)]
struct Search {
    found: Vec<Pairing>,
    failed: BTreeMap<Pc, MissingCode>,
    is_whole: bool,
}

impl Pairings {
    /// The pairing whose code object holds `pc`, and the ELF address there.
    pub(super) fn find(&self, pc: Pc, code: &Code) -> Option<(&Pairing, u64)> {
        let first = self.first.get_or_init(|| Search::new(code, Samples::of_first(code)));
        let all = || self.all.get_or_init(|| Search::new(code, Samples::of_all(code)));
        first.find(pc).or_else(|| (!first.is_whole).then(all)?.find(pc))
    }

    /// Why [`find`](Self::find) had nothing for `pc`.
    pub(super) fn missing_code(&self, pc: Pc) -> Option<MissingCode> {
        let same_object = |(entry, _): &(&Pc, _)| entry.code_object == pc.code_object;
        let mut earlier = self.all.get().or(self.first.get())?.failed.range(..=pc).rev();
        earlier.find(same_object).map(|(_, missing_code)| missing_code.clone())
    }
}

impl Search {
    fn find(&self, pc: Pc) -> Option<(&Pairing, u64)> {
        self.found.iter().find_map(|pairing| Some((pairing, pairing.address_of(pc)?)))
    }

    fn new(code: &Code, Samples { by_entry, is_whole }: Samples) -> Self {
        let mut entries = Vec::from_iter(by_entry);
        // A kernel without samples may have some in the part of the run that was not read.
        entries.retain(|(entry, samples)| {
            code.declared(*entry).is_none() && (is_whole || !samples.is_empty())
        });
        // A pairing that instructions vouch for goes before one that only an address suggests.
        entries.sort_by_key(|(_, samples)| samples.is_empty());
        let mut pairings = Self { is_whole, ..Self::default() };
        for (entry, samples) in &entries {
            if pairings.find(*entry).is_none() {
                match pair(code, *entry, samples) {
                    Ok(pairing) => pairings.found.push(pairing),
                    Err(missing_code) => drop(pairings.failed.insert(*entry, missing_code)),
                }
            }
        }
        // One kernel ran and the process saved one: that they differ is then the thing to report.
        if let [(entry, _)] = entries[..]
            && is_whole
            && pairings.found.is_empty()
        {
            pairings.found.extend(only_own_kernel(code, entry));
        }
        pairings
    }
}

fn pair(code: &Code, entry: Pc, samples: &[Wave]) -> Result<Pairing, MissingCode> {
    let generation = code.generation();
    let mut tried = Vec::new();
    let mut unusable = None;
    // Where the file with the right id is unusable, only the user may put another in its place.
    // And with no instructions to go by, half the files on a disk would fit.
    let strangers_allowed = !code.by_id.contains_key(&entry.code_object) && !samples.is_empty();
    for (rank, group) in code.candidates.iter().enumerate() {
        let allowed = |candidate: &&Candidate| rank == 0 || candidate.own || strangers_allowed;
        let group = group.iter().filter(allowed).filter(|one| one.may_hold(entry.code_object));
        let (mut best, mut fitting) = (1, Vec::new());
        for candidate in group {
            // A packed file may be the right one, whatever its name.
            let is_packed =
                |error: &wavesight_codeobj::Error| matches!(error.kind(), ErrorKind::Packed(_));
            let fault = || candidate.file.fault().filter(|error| candidate.own || is_packed(error));
            unusable = unusable.or_else(fault);
            let Ok(objects) = candidate.file.objects() else { continue };
            tried.push(candidate.file.path.clone());
            let objects = objects.iter().filter(|object| file::is_for(object, generation));
            let placements = objects.flat_map(|object| placements(candidate, object, entry));
            for pairing in placements {
                let score = match samples {
                    [] => usize::from(pairing.base % PAGE_BYTES == 0),
                    _ => samples.iter().filter(|sample| pairing.fits(sample, generation)).count(),
                };
                if score > best {
                    (best, fitting) = (score, Vec::new());
                }
                fitting.extend((score == best).then_some(pairing));
            }
        }
        prefer(&mut fitting, |pairing| pairing.base % PAGE_BYTES == 0);
        prefer(&mut fitting, |pairing| names::trailing_number(&pairing.path) == Some(pairing.id.0));
        let same = |one: &Pairing, other: &Pairing| {
            one.base == other.base && one.object.bytes() == other.object.bytes()
        };
        if fitting.iter().any(|other| !same(&fitting[0], other)) {
            let raw = entry.code_object == CodeObjectId::NONE;
            let choices = fitting.into_iter().map(|one| (one.path, raw.then_some(one.base)));
            return Err(MissingCode::Ambiguous(choices.collect()));
        }
        if let Some(pairing) = fitting.into_iter().next() {
            return Ok(pairing);
        }
    }
    Err(match unusable {
        Some(error) => MissingCode::Unusable(error),
        None if tried.is_empty() => MissingCode::NoFile,
        None => MissingCode::NoneFits(tried),
    })
}

fn only_own_kernel(code: &Code, entry: Pc) -> Option<Pairing> {
    let mut own = code.candidates.iter().flatten().filter(|candidate| candidate.own);
    let only =
        own.next().filter(|only| own.next().is_none() && only.may_hold(entry.code_object))?;
    let [object] = only.file.objects().ok()? else { return None };
    let ([function], Ok(())) = (object.functions(), object.check_gpu()) else { return None };
    let start = object.kernels().first().map_or(function.address, |kernel| kernel.entry);
    placements(only, object, entry)
        .into_iter()
        .find(|one| one.base.wrapping_add(start) == entry.address)
}

/// The ways to load `object` so that one of its kernels starts at `entry`.
fn placements(candidate: &Candidate, object: &Arc<CodeObject>, entry: Pc) -> Vec<Pairing> {
    let mut starts: Vec<_> = object.kernels().iter().map(|kernel| kernel.entry).collect();
    starts.extend(object.kernels().iter().map(|kernel| kernel.address));
    if starts.is_empty() {
        // Hand-written code may have no kernel descriptor, or no symbols at all.
        let functions = object.functions().iter().map(|function| function.address);
        let firsts = functions.chain(object.code_sections().map(|section| section.address));
        starts.extend(firsts.flat_map(|first| [first, first.wrapping_add(PRELOAD_STUB_BYTES)]));
    }
    starts.sort_unstable();
    starts.dedup();
    let bases = starts.into_iter().filter_map(|start| entry.address.checked_sub(start));
    bases
        .filter(|&base| base == 0 || entry.code_object == CodeObjectId::NONE)
        .map(|base| Pairing {
            path: candidate.file.path.clone(),
            object: Arc::clone(object),
            inferred: !candidate.own,
            id: entry.code_object,
            base,
        })
        .collect()
}

/// Keeps only the preferred pairings, if there are any.
fn prefer(pairings: &mut Vec<Pairing>, preferred: impl Fn(&Pairing) -> bool) {
    if pairings.iter().any(&preferred) {
        pairings.retain(preferred);
    }
}
