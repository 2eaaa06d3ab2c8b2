//! Which code objects a process may use.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavesight_isa::external::External;
use wavesight_sqtt::CodeObjectId;

use super::names::ObjectName;
use super::{Folders, scan};
use crate::code::{Candidate, Candidates, CodeFile, Load};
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

#[derive(Clone)]
struct Shared {
    by_id: Arc<ById>,
    candidates: Candidates,
}

/// The code objects directly in one folder.
#[derive(Default)]
struct FolderObjects {
    /// Those that `rocprofv3` named, by their prefix in lower case.
    by_prefix: HashMap<String, Vec<(ObjectName, PathBuf)>>,
    /// The others, and all of them. Each list is made when a process first needs it.
    unnamed: Option<Arc<[Candidate]>>,
    all: Option<Arc<[Candidate]>>,
}

impl FolderObjects {
    fn list(&mut self, with_named: bool) -> &mut Option<Arc<[Candidate]>> {
        if with_named { &mut self.all } else { &mut self.unnamed }
    }
}

#[derive(Default)]
pub(super) struct Objects {
    library: Option<External>,
    given_ids: ById,
    given_loads: Vec<Load>,
    given_loose: Arc<[Candidate]>,
    /// The code objects under the user's paths that `rocprofv3` did not name.
    loose: Arc<[Candidate]>,
    files: BTreeMap<PathBuf, Arc<CodeFile>>,
    folders: HashMap<PathBuf, FolderObjects>,
    processes: BTreeMap<Process, Shared>,
}

impl Objects {
    pub fn new(options: &Options, found: &[PathBuf]) -> Result<Self, Error> {
        let mut objects = Self { library: options.library.clone(), ..Self::default() };
        objects.loose = objects.candidates(found, false);
        let given = |path| CodeFile::given(path, options.library.as_ref()).usable();
        let mut given_loose = Vec::new();
        for choice in &options.code_objects {
            match choice {
                CodeObjectChoice::Loose(path) => given_loose.push(Candidate::unnamed(given(path)?)),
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
        Ok(Self { given_loose: given_loose.into(), ..objects })
    }

    /// The code of `process`, one of whose traces is `trace`.
    pub fn code_for(&mut self, process: &Process, trace: &Path, folders: &mut Folders) -> Code {
        if !self.processes.contains_key(process) {
            let shared = self.gather(process, trace, folders);
            self.processes.insert(process.clone(), shared);
        }
        let Shared { by_id, candidates } = self.processes[process].clone();
        Code { by_id, candidates, loads: self.given_loads.clone(), ..Code::default() }
    }

    /// Puts the user's code objects before those that a container holds.
    pub fn add_given(&self, code: &mut Code) {
        code.loads.splice(0..0, self.given_loads.iter().cloned());
        code.candidates.given = Arc::clone(&self.given_loose);
    }

    /// Every file that some run may use.
    pub fn into_files(self) -> Vec<Arc<CodeFile>> {
        let loads = self.given_loads.into_iter().map(|load| load.file);
        let loose = self.given_loose.iter().map(|candidate| Arc::clone(&candidate.file));
        let given = self.given_ids.into_values().chain(loads).chain(loose);
        given.chain(self.files.into_values()).collect()
    }

    fn gather(&mut self, process: &Process, trace: &Path, folders: &mut Folders) -> Shared {
        let mut homes = vec![process.folder.clone()];
        if trace.is_symlink() {
            homes.push(scan::folder_of(&scan::identity(trace)).into());
        }
        let prefix = process.prefix.to_ascii_lowercase();
        let mut named = Vec::new();
        for home in &homes {
            named.extend(
                self.folder(home, folders).by_prefix.get(&prefix).into_iter().flatten().cloned(),
            );
        }
        named.sort_by_key(|(name, _)| (name.prefix != process.prefix, name.is_copy));
        named.sort_by_key(|(name, _)| name.id);
        named.dedup_by_key(|(name, _)| name.id);
        let own = named.iter().map(|(_, path)| Candidate { own: true, ..self.candidate(path) });
        let own: Arc<[_]> = own.collect();
        let by_id = own.iter().filter_map(|one| Some((one.id?, Arc::clone(&one.file))));
        let by_id = ById::from_iter(by_id.chain(self.given_ids.clone()));

        let beside = homes.iter().map(|home| self.in_folder(home, process.renamed, folders));
        let beside = beside.collect();
        // `rocprofv3` puts the raw files one level below the folder that the user chose.
        let above = self.in_folder(&scan::above(&process.folder), false, folders);
        let (given, elsewhere) =
            (Arc::clone(&self.given_loose), vec![Arc::clone(&self.loose), above]);
        Shared { by_id: by_id.into(), candidates: Candidates { given, own, beside, elsewhere } }
    }

    fn folder(&mut self, folder: &Path, folders: &mut Folders) -> &mut FolderObjects {
        self.folders.entry(folder.into()).or_insert_with(|| {
            let mut objects = FolderObjects::default();
            for path in &folders.list(folder).objects {
                let Some(name) = ObjectName::of(path) else { continue };
                let namesakes = objects.by_prefix.entry(name.prefix.to_ascii_lowercase());
                namesakes.or_default().push((name, path.clone()));
            }
            objects
        })
    }

    /// The candidates directly in `folder`, with or without those that `rocprofv3` named.
    fn in_folder(
        &mut self,
        folder: &Path,
        with_named: bool,
        folders: &mut Folders,
    ) -> Arc<[Candidate]> {
        let known = self.folder(folder, folders).list(with_named).take();
        let list =
            known.unwrap_or_else(|| self.candidates(&folders.list(folder).objects, with_named));
        Arc::clone(self.folder(folder, folders).list(with_named).insert(list))
    }

    fn candidates(&mut self, paths: &[PathBuf], with_named: bool) -> Arc<[Candidate]> {
        let paths = paths.iter().filter(|path| with_named || ObjectName::of(path).is_none());
        paths.map(|path| self.candidate(path)).collect()
    }

    fn candidate(&mut self, path: &Path) -> Candidate {
        Candidate {
            file: self.file(path),
            id: ObjectName::of(path).map(|name| CodeObjectId(name.id)),
            own: false,
            real_path: Some(scan::identity(path).into()),
        }
    }

    fn file(&mut self, path: &Path) -> Arc<CodeFile> {
        Arc::clone(
            self.files
                .entry(path.into())
                .or_insert_with(|| CodeFile::new(path, self.library.as_ref())),
        )
    }
}
