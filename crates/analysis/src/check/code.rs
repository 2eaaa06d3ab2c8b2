//! Diagnostics about the program: missing, ambiguous, not the one that ran, or without source lines.

use std::collections::HashSet;
use std::path::Path;

use wavesight_capture::{Format, MissingCode, Origin, Run, TraceOutcome};
use wavesight_codeobj::{ErrorKind, shell_word};
use wavesight_sqtt::{CodeObjectId, MisfitCause, Pc};

use super::damage::{COPY_AGAIN, UPDATE};
use super::diagnostic::{count, list};
use super::evidence::{FirstMismatch, KernelEvidence};
use super::remedy::WantedCode;
use super::{Action, CheckedRun, Diagnostic, FrontEnd, Kind, Remedy, packed, python_string};
use crate::Address;

const CANDIDATES_LISTED: usize = 8;

/// `garbage` has the indexes of the traces whose waves mean nothing.
pub(super) fn diagnostics(checked: &CheckedRun<'_>, garbage: &[usize]) -> Vec<Diagnostic> {
    let CheckedRun { run, traces, evidence } = *checked;

    let mut diagnostics = Vec::new();
    let mut lapsed = HashSet::new();
    for (index, trace) in traces.iter().enumerate() {
        let seen = evidence.trace(index);
        if garbage.contains(&index) {
            lapsed.insert(index);
            continue;
        }
        // After a packet loss, misfits are to be expected.
        let first_loss = seen.first_loss.map_or(u64::MAX, |(_, offset)| offset);
        if let Some(first_mismatch) =
            seen.first_lapse.as_ref().filter(|one| one.misfit.offset < first_loss)
        {
            let kernel = &KernelEvidence::default();
            diagnostics.push(Misfits { run, trace, kernel, first_mismatch }.diagnostic());
            lapsed.insert(index);
        }
    }
    for (&entry, kernel) in &evidence.kernels {
        if let Some(first_mismatch) =
            kernel.first_misfit.as_ref().filter(|one| !lapsed.contains(&one.trace))
        {
            diagnostics.push(
                Misfits { run, trace: &traces[first_mismatch.trace], kernel, first_mismatch }
                    .diagnostic(),
            );
        }
        if let Ok(origin) = run.code().origin(entry) {
            diagnostics.extend(of_file(run, entry, origin));
        }
    }
    diagnostics
}

/// What the figures of a folder from `rocprof` v2 lack.
pub(super) fn of_v2(run: &Run) -> Option<Diagnostic> {
    (!run.has_addresses()).then(|| {
        let message = "rocprof v2 wrote it, so stalls are not told from issue, and addresses only \
                       number the instructions in steps of 4";
        let remedy = "For both, give the .att files with their code object, or record with `rocprofv3 --att`.";
        Diagnostic::note(Kind::RocprofV2, run.path(), message.into(), remedy)
    })
}

fn of_file(run: &Run, entry: Pc, origin: Origin<'_>) -> Vec<Diagnostic> {
    let code = run.code();
    let mut diagnostics = Vec::new();
    if origin.inferred {
        let role = match entry.code_object {
            CodeObjectId::NONE => {
                let base = entry.address.wrapping_sub(Address::of(entry, code).address);
                format!("the code at {base:#x}")
            }
            id => format!("code object {id}"),
        };
        let message =
            format!("taken to be {role}: the capture does not say, but nothing else fits");
        let remedy = Remedy::new(vec![wanted_code(entry).action()], |front| {
            let option = match front {
                FrontEnd::CommandLine => "--code-object".into(),
                FrontEnd::Python => wanted_code(entry).option(front),
            };
            format!("If that is wrong, name the right file with {option}.")
        });
        diagnostics.push(Diagnostic::note(Kind::PairedCodeObject, origin.path, message, remedy));
    }
    let passed_over = code.passed_over(entry);
    if let Some(diagnostic) = passed_over.as_ref().and_then(of_packed) {
        diagnostics.push(diagnostic);
    } else if let Some(error) = passed_over {
        let message = format!("it stands in for a code object that cannot be used: {error}");
        let note = Diagnostic::note(Kind::PairedCodeObject, origin.path, message, COPY_AGAIN);
        diagnostics.push(note);
        if matches!(error.kind(), ErrorKind::Damaged | ErrorKind::NotCodeObject) {
            let file = Path::new(error.file());
            let message = without_path(&error, file);
            diagnostics.push(Diagnostic::problem(Kind::Damaged, file, message, COPY_AGAIN));
        }
    }
    // Damage is met on first use, so use what any command may: the verdict must be the same in all.
    let has_line_table = code.has_line_table(entry);
    code.marker_table(entry);
    let warnings = code.object(entry).map_or_else(Vec::new, |(object, _)| {
        object.kernels();
        object.warnings()
    });
    let damaged = warnings.iter().any(|warning| warning.kind() == ErrorKind::Damaged)
        || diagnostics.iter().any(|one| matches!(one.kind, Kind::Damaged | Kind::Packed));
    if !has_line_table && !damaged {
        let remedy = match run.format() {
            Format::Rgp => "Graphics drivers keep none; for HIP, compile with -gline-tables-only.",
            _ => {
                "Compile with `hipcc -gline-tables-only`; for Triton, set TRITON_DISABLE_LINE_INFO=0."
            }
        };
        let message = "no line table, so instructions have no source lines".into();
        diagnostics.push(Diagnostic::note(Kind::NoLineTable, origin.path, message, remedy));
    }
    for warning in warnings {
        let message = without_path(&warning, origin.path);
        let diagnostic =
            if warning.is_in_elf_structure() { Diagnostic::problem } else { Diagnostic::note };
        diagnostics.push(diagnostic(Kind::Damaged, origin.path, message, COPY_AGAIN));
    }
    diagnostics
}

fn of_packed(error: &wavesight_codeobj::Error) -> Option<Diagnostic> {
    let ErrorKind::Packed(packing) = error.kind() else { return None };
    Some(packed::diagnostic(Path::new(error.file()), packing, None))
}

fn without_path(error: &wavesight_codeobj::Error, path: &Path) -> String {
    let message = error.to_string();
    message.strip_prefix(&format!("{}: ", path.display())).unwrap_or(&message).into()
}

/// The waves of one kernel that do not fit the program.
struct Misfits<'a> {
    run: &'a Run,
    trace: &'a TraceOutcome,
    kernel: &'a KernelEvidence,
    first_mismatch: &'a FirstMismatch,
}

impl Misfits<'_> {
    fn diagnostic(&self) -> Diagnostic {
        let misfit = self.first_mismatch.misfit;
        let code = self.run.code();
        let diagnostic = match code.origin(misfit.pc) {
            _ if misfit.pc.is_null() || misfit.cause == MisfitCause::NoAnchor => self.no_pc(),
            Ok(origin) => self.mismatch(origin.path),
            Err(MissingCode::Unusable(error)) if let Some(packed) = of_packed(&error) => {
                return packed;
            }
            Err(missing) => self.missing_code(missing),
        };
        Diagnostic {
            pc: (!misfit.pc.is_null()).then(|| Address::of(misfit.pc, code)),
            waves: vec![self.first_mismatch.wave],
            waves_truncated: self.kernel.misfitting > 1,
            ..diagnostic.at(self.trace, (self.trace.size > 0).then_some(misfit.offset))
        }
    }

    fn problem(&self, kind: Kind, message: String, remedy: impl Into<Remedy>) -> Diagnostic {
        Diagnostic::problem(kind, &self.trace.path, message, remedy)
    }

    fn waves(&self) -> String {
        count(self.kernel.misfitting, "wave")
    }

    fn no_pc(&self) -> Diagnostic {
        let FirstMismatch { wave, misfit, .. } = self.first_mismatch;
        if self.run.format() == Format::UiOutput {
            let (waves, index) = (self.waves(), misfit.index);
            let message = match misfit.cause {
                MisfitCause::DataLost => format!(
                    "rocprof v2 gave up on {waves}, and left out the later instructions, whose time \
                     reads as idle; the first is {wave}, after instruction {index}"
                ),
                _ => format!(
                    "{waves} with instructions that have no row in code.json, first instruction {index} of {wave}"
                ),
            };
            let remedy = "Give the .att and .out files, which Wavesight decodes itself.";
            return self.problem(Kind::CodeMismatch, message, remedy);
        }
        let message = format!(
            "the trace gives no PC for {}, first at byte {} ({wave})",
            self.waves(),
            misfit.offset
        );
        let remedy =
            "The trace began after the launch, or is damaged there. Record the whole dispatch.";
        self.problem(Kind::Damaged, message, remedy)
    }

    fn mismatch(&self, file: &Path) -> Diagnostic {
        let FirstMismatch { wave, misfit, category, .. } = self.first_mismatch;
        let code = self.run.code();
        let has = code.text(misfit.pc).map_or("no instruction".into(), |text| format!("`{text}`"));
        let place = format!(
            "at byte {}: the wave on {wave} ran {} where the code has {has} ({:#x})",
            misfit.offset,
            category.map_or("an instruction", |category| category.name()),
            Address::of(misfit.pc, code).address,
        );
        if self.first_mismatch.lapse {
            let message = format!("the trace goes bad {place}, which it had run before");
            return self.problem(Kind::Damaged, message, COPY_AGAIN);
        }
        if self.kernel.fitting > 0 {
            let message = format!(
                "the trace goes bad {place}. It departs from {} in {} and follows it in {}",
                file.display(),
                self.waves(),
                self.kernel.fitting
            );
            let remedy = format!("{COPY_AGAIN} Or the code differs on a path that few waves take.");
            return self.problem(Kind::Damaged, message, remedy.as_str());
        }
        let target = code.object(misfit.pc).and_then(|(object, _)| object.target().ok());
        let cause = match (target, self.trace.generation) {
            (Some(target), Some(traced)) if target.generation() != traced => {
                format!("since it is for {} and the trace is from {traced}", target.name())
            }
            _ => format!("first {place}"),
        };
        let message =
            format!("{} does not match the trace's {}, {cause}", file.display(), self.waves());
        let remedy = self.supply(|option, _| {
            format!(
                "Use the code object that this very run saved, or name it with {option}. If it is \
                 that one, the trace is damaged."
            )
        });
        self.problem(Kind::CodeMismatch, message, remedy)
    }

    fn missing_code(&self, missing: MissingCode) -> Diagnostic {
        let pc = self.first_mismatch.misfit.pc;
        let wanted = match pc.code_object {
            CodeObjectId::NONE => format!("the code at GPU address {:#x}", pc.address),
            id => format!("code object {id}"),
        };
        let ran = format!("{} ran {wanted}", self.waves());
        let v2_folder = self.run.listed_waves().filter(|listed| listed.is_v2);
        let supply = self.supply(|option, front| match (pc.code_object, self.run.agent()) {
            _ if let Some(listed) = &v2_folder => format!(
                "Name the file with {option}, or give {} to read what rocprof v2 decoded.",
                match front {
                    FrontEnd::CommandLine => shell_word(listed.folder),
                    FrontEnd::Python => python_string(&listed.folder.to_string_lossy()),
                }
            ),
            (CodeObjectId::NONE, _) | (_, None) => format!("Name the file with {option}."),
            (id, Some(_)) => format!(
                "Put {}_gfx*_code_object_id_{id}.out beside the trace, or name the file with {option}.",
                self.run.prefix(),
            ),
        });
        match missing {
            MissingCode::Unusable(error) => {
                let (kind, remedy) = match error.kind() {
                    ErrorKind::Unsupported => (
                        Kind::Unsupported,
                        Remedy::new(vec![Action::UseDisassembler], |front| match front {
                            FrontEnd::CommandLine => {
                                format!("{UPDATE} So may --disassembler llvm or comgr.")
                            }
                            FrontEnd::Python => UPDATE.into(),
                        }),
                    ),
                    _ => (Kind::MissingCodeObject, supply),
                };
                self.problem(kind, format!("{ran}, which cannot be used: {error}"), remedy)
            }
            MissingCode::NoneFits(files) => {
                let names: Vec<_> = files.iter().map(|file| file.display()).collect();
                let tried = list(&names, CANDIDATES_LISTED);
                let message = format!("{ran}, which is missing; tried and does not match: {tried}");
                self.problem(Kind::MissingCodeObject, message, supply)
            }
            MissingCode::Ambiguous(choices) => {
                let choices = Vec::from_iter(choices.iter().map(|(file, base)| match *base {
                    Some(_) => WantedCode { id: None, load_address: *base, file: Some(file) },
                    None => WantedCode { file: Some(file), ..wanted_code(pc) },
                }));
                let message = format!("{ran}, and {} candidates fit it equally", choices.len());
                let remedy =
                    Remedy::new(choices.iter().map(|one| one.action()).collect(), |front| {
                        let options = Vec::from_iter(choices.iter().map(|one| one.option(front)));
                        format!("Choose one: {}", list(&options, CANDIDATES_LISTED))
                    });
                self.problem(Kind::AmbiguousCodeObject, message, remedy)
            }
            _ => self.problem(Kind::MissingCodeObject, format!("{ran}, which is missing"), supply),
        }
    }

    /// Asks for the right code object. `words` is given the option that names it.
    fn supply(&self, words: impl Fn(&str, FrontEnd) -> String) -> Remedy {
        let wanted = wanted_code(self.first_mismatch.misfit.pc);
        Remedy::new(vec![wanted.action()], |front| {
            let by_address = match (wanted.id, front) {
                (Some(_), _) => "",
                (None, FrontEnd::CommandLine) => " or --code-object 0xLOAD_ADDRESS=FILE",
                (None, FrontEnd::Python) => " or load_addresses={ADDRESS: FILE}",
            };
            words(&(wanted.option(front) + by_address), front)
        })
    }
}

/// The code object that holds `pc`.
fn wanted_code<'a>(pc: Pc) -> WantedCode<'a> {
    let id = (pc.code_object != CodeObjectId::NONE).then_some(pc.code_object.0);
    WantedCode { id, ..WantedCode::default() }
}
