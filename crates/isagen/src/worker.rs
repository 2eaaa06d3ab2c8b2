//! Runs jobs that call LLVM in a child process.
//!
//! The child notes each word in a shared file, the journal, before LLVM sees it. If the child dies,
//! that word joins those that count as rejected, and the job, which is deterministic, starts again.

use std::cell::RefCell;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, bail, ensure};
use memmap2::MmapMut;
use serde::de::DeserializeOwned;
use wavesight_isa::generator_support::Word;
use wavesight_isa::{MAX_INSTRUCTION_BYTES, Target};

use crate::bits::dwords;
use crate::job::Job;
use crate::llvm::{Llvm, LlvmDisassembler};

/// Known kinds of crash are avoided beforehand, so more than this means a new kind.
const MAX_CRASHES: usize = 20;

/// What a job has to work with, in the child.
pub struct Worker {
    /// By version, each loaded on first use.
    llvms: RefCell<BTreeMap<u32, Llvm>>,
    /// The word that LLVM is reading, then those that it has crashed on.
    journal: RefCell<MmapMut>,
    crashers: HashSet<Word>,
}

impl Worker {
    pub fn disassembler(&self, target: Target, wave64: bool) -> Result<LlvmDisassembler> {
        let (mut llvms, version) = (self.llvms.borrow_mut(), target.llvm_version());
        let llvm = match llvms.entry(version) {
            Entry::Occupied(loaded) => loaded.into_mut(),
            Entry::Vacant(room) => room.insert(Llvm::load(version)?),
        };
        llvm.disassembler(target, wave64)
    }

    /// Notes that LLVM is about to read `word`, and says whether it may.
    pub fn admit(&self, word: &Word) -> bool {
        self.journal.borrow_mut()[..word.0.len()].copy_from_slice(&word.0);
        !self.crashers.contains(word)
    }
}

/// Does `job` in the child process.
pub fn serve(journal: &Path, job: &str) -> Result<()> {
    let file = File::options().read(true).write(true).open(journal)?;
    // SAFETY: the parent owns the file, and leaves it alone until this process has ended.
    let journal = unsafe { MmapMut::map_mut(&file)? };
    let crashers = journal.as_chunks().0.iter().skip(1).copied().map(Word).collect();
    let worker = Worker { llvms: RefCell::default(), journal: RefCell::new(journal), crashers };
    print!("{}", serde_json::from_str::<Job>(job)?.perform(&worker)?);
    Ok(())
}

/// Starts a child process for `job`, and returns its result.
pub fn run<T: DeserializeOwned>(job: &Job) -> Result<T> {
    let journal = tempfile::NamedTempFile::new()?;
    let mut words = Word::ZERO.0.to_vec();
    for _ in 0..MAX_CRASHES {
        fs::write(&journal, &words)?;
        let mut child = Command::new(std::env::current_exe()?);
        child.arg("worker").arg(journal.path()).arg(serde_json::to_string(job)?);
        let output = child.stderr(Stdio::inherit()).output()?;
        if output.status.code().is_some() {
            ensure!(output.status.success(), "{job:?} failed");
            return Ok(serde_json::from_slice(&output.stdout)?);
        }
        let crasher = &fs::read(&journal)?[..Word::ZERO.0.len()];
        eprintln!("{job:?}: LLVM crashed on {}", dwords(&crasher[..MAX_INSTRUCTION_BYTES]));
        words.extend(crasher);
    }
    bail!("{job:?}: LLVM crashed {MAX_CRASHES} times; teach `crashes_llvm` this kind of word")
}
