//! Finds the code object for waves whose PCs name none that we have.
//!
//! A file is paired with an entry point if it has a kernel that could start there, the sampled waves
//! follow that kernel, and no other file does as well.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use wavesight_codeobj::{CodeObject, Error, ErrorKind};
use wavesight_sqtt::{CodeObjectId, Generation, Pc, Wave};

use super::samples::Samples;
use super::{Candidate, Code, CodeFile, MissingCode, file};
use crate::find::names;

/// Loaders put a code object at the start of a page.
const PAGE_BYTES: u64 = 4096;
/// The stub that a kernel with preloaded arguments skips.
const PRELOAD_STUB_BYTES: u64 = 256;
/// With more files elsewhere than this, one beside the traces that fits every sample is taken
/// without trying those. Otherwise each run of a sweep would try the code of all the others.
const MOST_ALWAYS_TRIED: usize = 256;

pub(super) struct Pairing {
    pub file: Arc<CodeFile>,
    /// Which of the file's code objects it is.
    index: usize,
    pub inferred: bool,
    id: CodeObjectId,
    base: u64,
}

impl Pairing {
    /// `None` only if its file has changed.
    pub fn object(&self) -> Option<Arc<CodeObject>> {
        self.file.objects().ok()?.get(self.index).cloned()
    }

    fn address_of(&self, pc: Pc) -> Option<u64> {
        match pc.code_object {
            id if id != self.id => None,
            CodeObjectId::NONE if !self.file.may_hold(self.base, pc.address) => None,
            CodeObjectId::NONE => file::offset_in(&*self.object()?, self.base, pc.address),
            _ => Some(pc.address),
        }
    }

    fn fits(&self, object: &CodeObject, sample: &Wave, generation: Generation) -> bool {
        let mut program = |pc| object.line_at(self.address_of(pc)?, generation);
        sample.fits(generation, &mut program)
    }

    fn is_same_as(&self, other: &Self) -> bool {
        let objects = || self.object().zip(other.object());
        self.base == other.base
            && objects().is_some_and(|(one, other)| one.bytes() == other.bytes())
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
    let candidates = &code.candidates;
    let new_trial = || Trial { code, entry, samples, tried: Vec::new(), unusable: None };
    let mut trial = new_trial();
    for group in [&candidates.given, &candidates.own] {
        if let Some((pairing, _)) = trial.best_of(group.iter())? {
            return Ok(pairing);
        }
    }
    // Where the file with the right id is unusable, only the user may put another in its place.
    // And with no instructions to go by, half the files on a disk would fit.
    if !code.by_id.contains_key(&entry.code_object) && !samples.is_empty() {
        if candidates.count_elsewhere() > MOST_ALWAYS_TRIED
            && let Ok(Some((pairing, score))) = new_trial().best_of(candidates.strangers(false))
            && score == samples.len()
        {
            return Ok(pairing);
        }
        if let Some((pairing, _)) = trial.best_of(candidates.strangers(true))? {
            return Ok(pairing);
        }
    }
    Err(match trial.unusable {
        Some(error) => MissingCode::Unusable(error),
        None if trial.tried.is_empty() => MissingCode::NoFile,
        None => MissingCode::NoneFits(trial.tried),
    })
}

/// The search for the file of one entry point.
struct Trial<'a> {
    code: &'a Code,
    entry: Pc,
    samples: &'a [Wave],
    tried: Vec<PathBuf>,
    unusable: Option<Error>,
}

impl Trial<'_> {
    /// The best pairing with a file of `group`, and how many samples fit it. It fails if several
    /// are as good.
    fn best_of<'c>(
        &mut self,
        group: impl Iterator<Item = &'c Candidate>,
    ) -> Result<Option<(Pairing, usize)>, MissingCode> {
        let (entry, generation) = (self.entry, self.code.generation());
        let (mut best, mut fitting) = (1, Vec::new());
        for candidate in group.filter(|one| one.may_hold(entry.code_object)) {
            // A packed file may be the right one, whatever its name.
            let is_packed = |error: &Error| matches!(error.kind(), ErrorKind::Packed(_));
            let fault = || candidate.file.fault().filter(|error| candidate.own || is_packed(error));
            self.unusable = self.unusable.take().or_else(fault);
            let Ok(objects) = candidate.file.objects() else { continue };
            self.tried.push(candidate.file.path.clone());
            let objects = objects.iter().enumerate();
            for (index, object) in objects.filter(|(_, object)| file::is_for(object, generation)) {
                for pairing in placements(candidate, index, object, entry) {
                    let fits = |sample: &&Wave| pairing.fits(object, sample, generation);
                    let score = match self.samples {
                        [] => usize::from(pairing.base % PAGE_BYTES == 0),
                        samples => samples.iter().filter(fits).count(),
                    };
                    if score > best {
                        (best, fitting) = (score, Vec::new());
                    }
                    fitting.extend((score == best).then_some(pairing));
                }
            }
        }
        prefer(&mut fitting, |pairing| pairing.base % PAGE_BYTES == 0);
        prefer(&mut fitting, |one| names::trailing_number(&one.file.path) == Some(one.id.0));
        if fitting.iter().skip(1).any(|other| !fitting[0].is_same_as(other)) {
            let raw = entry.code_object == CodeObjectId::NONE;
            let choices =
                fitting.iter().map(|one| (one.file.path.clone(), raw.then_some(one.base)));
            return Err(MissingCode::Ambiguous(choices.collect()));
        }
        Ok(fitting.into_iter().next().map(|pairing| (pairing, best)))
    }
}

fn only_own_kernel(code: &Code, entry: Pc) -> Option<Pairing> {
    let [only] = &*code.candidates.own else { return None };
    let objects = only.may_hold(entry.code_object).then(|| only.file.objects())?.ok()?;
    let [object] = &*objects else { return None };
    let ([function], Ok(())) = (object.functions(), object.check_gpu()) else { return None };
    let start = object.kernels().first().map_or(function.address, |kernel| kernel.entry);
    placements(only, 0, object, entry)
        .into_iter()
        .find(|one| one.base.wrapping_add(start) == entry.address)
}

/// The ways to load `object`, which is at `index` in its file, so that a kernel starts at `entry`.
fn placements(candidate: &Candidate, index: usize, object: &CodeObject, entry: Pc) -> Vec<Pairing> {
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
            file: Arc::clone(&candidate.file),
            index,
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
