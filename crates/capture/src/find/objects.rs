//! Which code objects a process may use.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavesight_isa::external::External;
use wavesight_sqtt::CodeObjectId;

use super::names::ObjectName;
use super::{Folders, scan};
use crate::code::{Candidate, CodeFile, Load};
use crate::{Code, CodeObjectChoice, Error, Options};

/// A traced process. The ids of code objects and dispatches mean something only within one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Process {
    pub folder: PathBuf,
    pub prefix: String,
    /// Its traces' names do not say which prefix its code objects have.
    pub renamed: bool,
}

type ById = BTreeMap<CodeObjectId, Arc<CodeFile>>;

struct Shared {
    by_id: Arc<ById>,
    candidates: Arc<[Vec<Candidate>]>,
}

#[derive(Default)]
pub(super) struct Objects {
    library: Option<External>,
    given_ids: ById,
    given_loads: Vec<Load>,
    given_loose: Vec<Candidate>,
    /// The code objects under the user's paths that `rocprofv3` did not name.
    loose: Vec<PathBuf>,
    files: BTreeMap<PathBuf, Arc<CodeFile>>,
    processes: BTreeMap<Process, Shared>,
}

impl Objects {
    pub fn new(options: &Options, found: &[PathBuf]) -> Result<Self, Error> {
        let loose = found.iter().filter(|path| ObjectName::of(path).is_none()).cloned().collect();
        let mut objects = Self { loose, library: options.library.clone(), ..Self::default() };
        let given = |path| CodeFile::new(path, options.library.as_ref()).usable();
        for choice in &options.code_objects {
            match choice {
                CodeObjectChoice::Loose(path) => {
                    objects.given_loose.push(Candidate {
                        file: given(path)?,
                        id: None,
                        own: false,
                    });
                }
                CodeObjectChoice::WithId(id, path) => {
                    objects.given_ids.insert(*id, given(path)?);
                }
                CodeObjectChoice::AtAddress(base, path) => {
                    objects.given_loads.push(Load {
                        base: *base,
                        file: given(path)?,
                        guessed: false,
                    });
                }
            }
        }
        Ok(objects)
    }

    /// The code of `process`, one of whose traces is `trace`.
    pub fn code_for(&mut self, process: &Process, trace: &Path, folders: &mut Folders) -> Code {
        if !self.processes.contains_key(process) {
            let shared = self.gather(process, trace, folders);
            self.processes.insert(process.clone(), shared);
        }
        let Shared { by_id, candidates } = &self.processes[process];
        Code {
            by_id: Arc::clone(by_id),
            candidates: Arc::clone(candidates),
            loads: self.given_loads.clone(),
            ..Code::default()
        }
    }

    /// Puts the user's code objects before those that a container holds.
    pub fn add_given(&self, code: &mut Code) {
        code.loads.splice(0..0, self.given_loads.iter().cloned());
        let held = code.candidates.iter().cloned();
        code.candidates = [self.given_loose.clone()].into_iter().chain(held).collect();
    }

    /// Every file that some run may use.
    pub fn into_files(self) -> Vec<Arc<CodeFile>> {
        let loads = self.given_loads.into_iter().map(|load| load.file);
        let loose = self.given_loose.into_iter().map(|candidate| candidate.file);
        let given = self.given_ids.into_values().chain(loads).chain(loose);
        given.chain(self.files.into_values()).collect()
    }

    fn gather(&mut self, process: &Process, trace: &Path, folders: &mut Folders) -> Shared {
        let mut homes = vec![process.folder.clone()];
        if trace.is_symlink() {
            homes.push(scan::folder_of(&scan::identity(trace)).into());
        }
        let mut named = Vec::new();
        let mut others = Vec::new();
        for path in homes.iter().flat_map(|home| folders.list(home).objects.clone()) {
            match ObjectName::of(&path) {
                Some(name) if name.prefix.eq_ignore_ascii_case(&process.prefix) => {
                    named.push((name, path))
                }
                Some(_) if !process.renamed => {}
                _ => others.push(path),
            }
        }
        named.sort_by_key(|(name, _)| (name.prefix != process.prefix, name.is_copy));
        let mut by_id = ById::new();
        for (name, path) in named {
            by_id.entry(CodeObjectId(name.id)).or_insert_with(|| self.file(&path));
        }
        let own = by_id.iter().map(|(&id, file)| Candidate {
            file: Arc::clone(file),
            id: Some(id),
            own: true,
        });
        let own = own.collect();
        by_id.extend(self.given_ids.clone());

        // `rocprofv3` puts the raw files one level below the folder that the user chose.
        let above = folders.list(&scan::above(&process.folder));
        let above = above.objects.iter().filter(|path| ObjectName::of(path).is_none());
        others.extend(self.loose.iter().chain(above).cloned());
        let mut seen = HashSet::new();
        others.retain(|path| seen.insert(scan::identity(path)));
        let loose = others.iter().map(|path| Candidate {
            file: self.file(path),
            id: ObjectName::of(path).map(|name| CodeObjectId(name.id)),
            own: false,
        });
        let loose = loose.collect();
        Shared { by_id: by_id.into(), candidates: [self.given_loose.clone(), own, loose].into() }
    }

    fn file(&mut self, path: &Path) -> Arc<CodeFile> {
        Arc::clone(
            self.files
                .entry(path.into())
                .or_insert_with(|| CodeFile::new(path, self.library.as_ref())),
        )
    }
}
