//! Findings about the program: missing, ambiguous, not the one that ran, or without source lines.

use std::collections::HashSet;
use std::path::Path;

use wavesight_capture::{Format, Lack, Origin, Run, TraceOutcome};
use wavesight_codeobj::{ErrorKind, shell_word};
use wavesight_sqtt::{CodeObjectId, MisfitCause, Pc};

use super::damage::{COPY_AGAIN, UPDATE};
use super::evidence::{KernelEvidence, Witness};
use super::finding::{count, list};
use super::{Evidence, Finding, Kind, packed};
use crate::Address;

const CANDIDATES_LISTED: usize = 8;

/// `garbage` has the indexes of the traces whose waves mean nothing.
pub(super) fn findings(
    run: &Run,
    traces: &[TraceOutcome],
    evidence: &Evidence,
    garbage: &[usize],
) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut lapsed = HashSet::new();
    for (index, trace) in traces.iter().enumerate() {
        let seen = evidence.trace(index);
        if garbage.contains(&index) {
            lapsed.insert(index);
            continue;
        }
        // After a packet loss, misfits are to be expected.
        let first_loss = seen.first_loss.map_or(u64::MAX, |(_, offset)| offset);
        if let Some(witness) =
            seen.first_lapse.as_ref().filter(|one| one.misfit.offset < first_loss)
        {
            let kernel = &KernelEvidence::default();
            findings.push(Misfits { run, trace, kernel, witness }.finding());
            lapsed.insert(index);
        }
    }
    for (&entry, kernel) in &evidence.kernels {
        if let Some(witness) =
            kernel.first_misfit.as_ref().filter(|one| !lapsed.contains(&one.trace))
        {
            findings
                .push(Misfits { run, trace: &traces[witness.trace], kernel, witness }.finding());
        }
        if let Ok(origin) = run.code().origin(entry) {
            findings.extend(of_file(run, entry, origin));
        }
    }
    findings
}

/// What the figures of a folder from `rocprof` v2 lack.
pub(super) fn of_v2(run: &Run) -> Option<Finding> {
    (!run.has_addresses()).then(|| {
        let message = "rocprof v2 wrote it, so stalls are not told from issue, and addresses only \
                       number the instructions in steps of 4";
        let remedy = "For both, give the .att files with their code object, or record with `rocprofv3 --att`.";
        Finding::note(Kind::RocprofV2, run.path(), message.into(), remedy)
    })
}

fn of_file(run: &Run, entry: Pc, origin: Origin<'_>) -> Vec<Finding> {
    let code = run.code();
    let mut findings = Vec::new();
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
        let remedy = "If that is wrong, name the right file with --code-object.";
        findings.push(Finding::note(Kind::PairedCodeObject, origin.path, message, remedy));
    }
    let passed_over = code.passed_over(entry);
    if let Some(finding) = passed_over.as_ref().and_then(of_packed) {
        findings.push(finding);
    } else if let Some(error) = passed_over {
        let message = format!("it stands in for a code object that cannot be used: {error}");
        findings.push(Finding::note(Kind::PairedCodeObject, origin.path, message, COPY_AGAIN));
        if matches!(error.kind(), ErrorKind::Damaged | ErrorKind::NotCodeObject) {
            let file = Path::new(error.file());
            let message = without_path(&error, file);
            findings.push(Finding::problem(Kind::Damaged, file, message, COPY_AGAIN));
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
        || findings.iter().any(|one| matches!(one.kind, Kind::Damaged | Kind::Packed));
    if !has_line_table && !damaged {
        let remedy = match run.format() {
            Format::Rgp => "Graphics drivers keep none; for HIP, compile with -gline-tables-only.",
            _ => {
                "Compile with `hipcc -gline-tables-only`; for Triton, set TRITON_DISABLE_LINE_INFO=0."
            }
        };
        let message = "no line table, so instructions have no source lines".into();
        findings.push(Finding::note(Kind::NoLineTable, origin.path, message, remedy));
    }
    for warning in warnings {
        let message = without_path(&warning, origin.path);
        let finding = if warning.is_in_elf_structure() { Finding::problem } else { Finding::note };
        findings.push(finding(Kind::Damaged, origin.path, message, COPY_AGAIN));
    }
    findings
}

fn of_packed(error: &wavesight_codeobj::Error) -> Option<Finding> {
    let ErrorKind::Packed(packing) = error.kind() else { return None };
    Some(packed::finding(Path::new(error.file()), packing, None))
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
    witness: &'a Witness,
}

impl Misfits<'_> {
    fn finding(&self) -> Finding {
        let misfit = self.witness.misfit;
        let code = self.run.code();
        let finding = match code.origin(misfit.pc) {
            _ if misfit.pc.is_null() || misfit.cause == MisfitCause::NoAnchor => self.no_pc(),
            Ok(origin) => self.mismatch(origin.path),
            Err(Lack::Unusable(error)) if let Some(packed) = of_packed(&error) => return packed,
            Err(lack) => self.lack(lack),
        };
        Finding {
            pc: (!misfit.pc.is_null()).then(|| Address::of(misfit.pc, code)),
            waves: vec![self.witness.wave],
            waves_truncated: self.kernel.misfitting > 1,
            ..finding.at(self.trace, (self.trace.size > 0).then_some(misfit.offset))
        }
    }

    fn problem(&self, kind: Kind, message: String, remedy: impl Into<String>) -> Finding {
        Finding::problem(kind, &self.trace.path, message, remedy)
    }

    fn waves(&self) -> String {
        count(self.kernel.misfitting, "wave")
    }

    fn no_pc(&self) -> Finding {
        let Witness { wave, misfit, .. } = self.witness;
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

    fn mismatch(&self, file: &Path) -> Finding {
        let Witness { wave, misfit, category, .. } = self.witness;
        let code = self.run.code();
        let has = code.text(misfit.pc).map_or("no instruction".into(), |text| format!("`{text}`"));
        let place = format!(
            "at byte {}: the wave on {wave} ran {} where the code has {has} ({:#x})",
            misfit.offset,
            category.map_or("an instruction", |category| category.name()),
            Address::of(misfit.pc, code).address,
        );
        if self.witness.lapse {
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
            return self.problem(Kind::Damaged, message, remedy);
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
        let remedy = format!(
            "Use the code object that this very run saved, or name it with {}. If it is that \
             one, the trace is damaged.",
            self.flag()
        );
        self.problem(Kind::CodeMismatch, message, remedy)
    }

    fn lack(&self, lack: Lack) -> Finding {
        let pc = self.witness.misfit.pc;
        let wanted = match pc.code_object {
            CodeObjectId::NONE => format!("the code at GPU address {:#x}", pc.address),
            id => format!("code object {id}"),
        };
        let ran = format!("{} ran {wanted}", self.waves());
        let v2_folder = self.run.listed_waves().filter(|listed| listed.is_v2);
        let supply = match (pc.code_object, self.run.agent()) {
            _ if let Some(listed) = v2_folder => format!(
                "Name the file with {}, or give {} to read what rocprof v2 decoded.",
                self.flag(),
                shell_word(listed.folder)
            ),
            (CodeObjectId::NONE, _) | (_, None) => format!("Name the file with {}.", self.flag()),
            (id, Some(_)) => format!(
                "Put {}_gfx*_code_object_id_{id}.out beside the trace, or name the file with {}.",
                self.run.prefix(),
                self.flag()
            ),
        };
        match lack {
            Lack::Unusable(error) => {
                let (kind, remedy) = match error.kind() {
                    ErrorKind::Unsupported => (
                        Kind::Unsupported,
                        format!("{UPDATE} So may --disassembler llvm or comgr."),
                    ),
                    _ => (Kind::MissingCodeObject, supply),
                };
                self.problem(kind, format!("{ran}, which cannot be used: {error}"), remedy)
            }
            Lack::NoneFits(files) => {
                let names: Vec<_> = files.iter().map(|file| file.display()).collect();
                let tried = list(&names, names.len() as u64, CANDIDATES_LISTED);
                let message = format!("{ran}, which is missing; tried and does not match: {tried}");
                self.problem(Kind::MissingCodeObject, message, supply)
            }
            Lack::Ambiguous(choices) => {
                let flags: Vec<_> = (choices.iter())
                    .map(|(file, base)| match base {
                        Some(base) => format!("--code-object {base:#x}={}", shell_word(file)),
                        None => format!("--code-object {}={}", pc.code_object, shell_word(file)),
                    })
                    .collect();
                let message = format!("{ran}, and {} candidates fit it equally", flags.len());
                let flags = list(&flags, flags.len() as u64, CANDIDATES_LISTED);
                self.problem(Kind::AmbiguousCodeObject, message, format!("Choose one: {flags}"))
            }
            _ => self.problem(Kind::MissingCodeObject, format!("{ran}, which is missing"), supply),
        }
    }

    fn flag(&self) -> String {
        match self.witness.misfit.pc.code_object {
            CodeObjectId::NONE => "--code-object FILE or --code-object 0xLOAD_ADDRESS=FILE".into(),
            id => format!("--code-object {id}=FILE"),
        }
    }
}
