//! Choosing among the code objects of a file, for `disasm` and `symbolize`.

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::bail;
use wavesight_codeobj::{CodeObject, Container};

use crate::exit::Usage;
use crate::output;

/// How many candidates a message lists.
const LISTED: usize = 12;

#[derive(clap::Args)]
pub struct ObjectArgs {
    /// A code object, an offload bundle, a HIP program or library, or a file:// URI
    pub file: PathBuf,

    /// In a file with code for several GPUs, take only this one's, such as gfx942
    #[arg(long, value_name = "GPU")]
    target: Option<String>,

    /// In a file with several code objects, take only the Nth
    #[arg(long, value_name = "N")]
    object: Option<NonZeroUsize>,
}

/// A code object and its number in the file, from 1.
pub struct Numbered {
    pub number: usize,
    pub object: CodeObject,
}

impl ObjectArgs {
    /// The code objects that the options allow; at least one. One that is damaged costs only
    /// itself, unless there is no other.
    pub fn open(&self) -> anyhow::Result<Vec<Numbered>> {
        let target = self.target.as_deref().and_then(|target| target.split(':').next());
        let (mut chosen, mut others, mut damaged) = (Vec::new(), Vec::new(), Vec::new());
        for (number, object) in (1..).zip(Container::open(&self.file)?.objects()) {
            let number_fits = self.object.is_none_or(|wanted| wanted.get() == number);
            match object.map(|object| Numbered { number, object }) {
                Ok(it) if number_fits && target.is_none_or(|t| t == it.object.target_name()) => {
                    chosen.push(it);
                }
                Ok(other) => others.push(other.summary()),
                Err(error) if number_fits => damaged.push(error),
                Err(_) => others.push(format!("{number}: damaged")),
            }
        }
        let fatal = if chosen.is_empty() { damaged.pop() } else { None };
        damaged.iter().for_each(output::warning);
        if let Some(error) = fatal {
            return Err(error.into());
        }
        if chosen.is_empty() {
            bail!("{}: no such code object; it holds:{}", self.file.display(), list(others));
        }
        Ok(chosen)
    }

    /// The only one of `objects`, for output in which addresses must be unambiguous.
    pub fn single(&self, mut objects: Vec<Numbered>) -> anyhow::Result<Numbered> {
        if objects.len() == 1 {
            return Ok(objects.remove(0));
        }
        bail!(Usage(format!(
            "{}: choose one of {} code objects, with --target GPU or --object N:{}",
            self.file.display(),
            objects.len(),
            list(objects.iter().map(Numbered::summary).collect())
        )))
    }
}

impl Numbered {
    fn summary(&self) -> String {
        let kernels = match self.object.kernels() {
            [] => "no kernels".to_owned(),
            [only] => only.demangled().into_owned(),
            [first, rest @ ..] => format!("{} and {} more", first.demangled(), rest.len()),
        };
        format!("{}: {}, {kernels}", self.number, self.object.target_name())
    }
}

/// The first few items, each on a new line, to end a message.
pub fn list(items: Vec<String>) -> String {
    let mut text = String::new();
    for item in items.iter().take(LISTED) {
        let _ = write!(text, "\n{}", output::Escaped(item));
    }
    if items.len() > LISTED {
        let _ = write!(text, "\nand {} more", items.len() - LISTED);
    }
    text
}
