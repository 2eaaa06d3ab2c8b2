//! Source lines, from DWARF or from a listing's Source column.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::marker::PhantomData;
use std::sync::Arc;

use wavesight_codeobj::{Checksum, CodeObject, OwnedSymbolizer, Symbolizer};
use wavesight_sqtt::Pc;

use super::{Code, Located};

/// For how many code objects the DWARF is remembered. Each stays mapped meanwhile.
const MOST_SYMBOLIZERS: usize = 16;

/// One level of an inline stack.
#[derive(
    Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, schemars::JsonSchema,
)]
#[non_exhaustive]
pub struct SourceFrame {
    /// The path on the machine that compiled the code.
    pub file: String,
    /// Counts from 1; 0 if the code belongs to no one line.
    pub line: u32,
    /// The function, demangled. A listing does not say.
    pub function: Option<String>,
}

/// What some code says of a source file that it was compiled from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CompiledFile {
    /// The path on the machine that compiled the code.
    pub path: String,
    /// Its MD5, if a line table has that; several if the code comes from several versions of it.
    pub checksums: BTreeSet<Checksum>,
    /// The last of its lines that the code names.
    pub last_line: u32,
}

/// Finds the source of PCs. It remembers the DWARF it has read, so keep one for many PCs and runs.
#[derive(Default)]
pub struct Sources<'a> {
    /// The one that was used last comes first.
    symbolizers: VecDeque<OwnedSymbolizer>,
    code: PhantomData<&'a Code>,
}

impl<'a> Sources<'a> {
    /// The inline stack at `pc`, innermost first; empty without a line table.
    pub fn frames(&mut self, code: &'a Code, pc: Pc) -> Vec<SourceFrame> {
        if let Some((Located::Listed(listing), _)) = code.locate(pc)
            && let Some(frames) = listing.known.frames(pc)
        {
            return frames;
        }
        let Some((object, address)) = code.object(pc) else {
            return self.column(code, pc).split(" -> ").filter_map(listed_frame).collect();
        };
        let frames = self.ask(object, |symbolizer| symbolizer.frames(address)).into_iter();
        frames
            .filter_map(|frame| {
                let location = frame.location?;
                Some(SourceFrame {
                    file: location.file,
                    line: location.line,
                    function: frame.function,
                })
            })
            .collect()
    }

    /// The files that the inline stacks of some PCs name, by path.
    pub fn files<'f>(
        &mut self,
        code: &'a Code,
        stacks: impl IntoIterator<Item = (Pc, &'f [SourceFrame])>,
    ) -> BTreeMap<String, CompiledFile> {
        let mut files = BTreeMap::new();
        stacks.into_iter().for_each(|(pc, frames)| self.add_files(code, pc, frames, &mut files));
        files
    }

    /// Adds to `files` what `frames`, the inline stack at `pc`, says of them.
    pub fn add_files(
        &mut self,
        code: &'a Code,
        pc: Pc,
        frames: &[SourceFrame],
        files: &mut BTreeMap<String, CompiledFile>,
    ) {
        for SourceFrame { file: path, line, .. } in frames {
            let new = || CompiledFile { path: path.clone(), ..CompiledFile::default() };
            let file = files.entry(path.clone()).or_insert_with(new);
            file.last_line = file.last_line.max(*line);
            file.checksums.extend(self.checksum(code, pc, path));
        }
    }

    /// The MD5 that `file` had when the code at `pc` was compiled, if that is recorded.
    pub fn checksum(&mut self, code: &'a Code, pc: Pc, file: &str) -> Option<Checksum> {
        match code.locate(pc)?.0 {
            Located::Object(object, address) => self.ask(object, |it| it.checksum(address, file)),
            Located::Listed(listing) => listing.known.checksum(pc, file),
        }
    }

    /// The Source column of AMD's files, such as `k.hip:6 -> k.hip:17`.
    pub fn column(&mut self, code: &'a Code, pc: Pc) -> String {
        match code.locate(pc) {
            Some((Located::Object(object, address), _)) => {
                self.ask(object, |symbolizer| symbolizer.source_column(address))
            }
            Some((Located::Listed(listing), _)) => {
                listing.row(pc).map(|row| row.source.clone()).unwrap_or_default()
            }
            None => String::new(),
        }
    }

    fn ask<T>(
        &mut self,
        object: Arc<CodeObject>,
        question: impl FnOnce(&Symbolizer<'_>) -> T,
    ) -> T {
        let all = &mut self.symbolizers;
        let known = all.iter().position(|one| Arc::ptr_eq(one.object(), &object));
        if known != Some(0) {
            let known = known.and_then(|index| all.remove(index));
            all.push_front(known.unwrap_or_else(|| OwnedSymbolizer::new(object)));
            all.truncate(MOST_SYMBOLIZERS);
        }
        all[0].ask(question)
    }
}

/// `path:line`, where the path may hold colons and the line may be `?`.
fn listed_frame(text: &str) -> Option<SourceFrame> {
    let (file, line) = text.rsplit_once(':')?;
    // ROCm 7.0 joined all the rows at one address with spaces, and the last one counts.
    let earlier_row = |(at, _): &(usize, &str)| {
        file[..*at].rsplit_once(':').is_some_and(|(_, line)| line.parse::<u32>().is_ok())
    };
    let file = file.rmatch_indices(' ').find(earlier_row).map_or(file, |(at, _)| &file[at + 1..]);
    Some(SourceFrame { file: file.into(), line: line.parse().unwrap_or(0), function: None })
}

#[cfg(test)]
mod tests {
    use super::listed_frame;

    #[test]
    fn listed_sources_of_every_release_give_a_file_and_line() {
        for (text, file, line) in [
            ("/a:b/my k.hip:17", "/a:b/my k.hip", 17),
            ("k.hip:?", "k.hip", 0),
            ("/src/k.hip:3 /src/my k.hip:9", "/src/my k.hip", 9),
        ] {
            let frame = listed_frame(text).unwrap();
            assert_eq!((frame.file.as_str(), frame.line), (file, line));
        }
    }
}
