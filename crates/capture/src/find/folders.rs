//! What lies in the folders around the user's paths.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::names::RunKey;
use super::owners::Owners;
use super::scan::Files;
use super::{group, names, scan};
use crate::ui::UiFolder;

/// Answers each question about a folder once, for all the captures that are opened together.
#[derive(Default)]
pub(crate) struct Folders {
    files: HashMap<PathBuf, Rc<Files>>,
    ui_folders: HashMap<PathBuf, Vec<(PathBuf, Option<RunKey>)>>,
    raw_runs: HashMap<PathBuf, Owners>,
}

impl Folders {
    /// What is directly in `folder`.
    pub(super) fn list(&mut self, folder: &Path) -> Rc<Files> {
        Rc::clone(self.files.entry(folder.into()).or_insert_with(|| Rc::new(Files::within(folder))))
    }

    /// `root` if it is a `ui_output` folder, and the folders in it that have a listing, each with
    /// the run that it is named for.
    pub(super) fn ui_folders_near(&mut self, root: &Path) -> &[(PathBuf, Option<RunKey>)] {
        let files = self.list(root);
        self.ui_folders.entry(root.into()).or_insert_with(|| {
            let with_code =
                files.subfolders.iter().filter(|path| UiFolder::new(path).has_listing());
            let all = files.ui_folders.iter().chain(with_code);
            all.map(|path| (path.clone(), names::ui_folder_run_key(path))).collect()
        })
    }

    /// The runs of the traces in `root` and one level below it.
    pub(super) fn raw_runs_near(&mut self, root: &Path) -> &Owners {
        if !self.raw_runs.contains_key(root) {
            let files = self.list(root);
            let mut near = files.traces.clone();
            for host in files.subfolders.iter().filter(|path| names::ui_run_key(path).is_none()) {
                near.extend(self.list(host).traces.iter().cloned());
            }
            scan::keep_one_path_to_each(&mut near);
            let owners = Owners::new(group::runs(&near, self));
            self.raw_runs.insert(root.into(), owners);
        }
        &self.raw_runs[root]
    }
}
