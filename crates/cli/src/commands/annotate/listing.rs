//! The listing, with cost bars, loop brackets, wait links and folds.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use wavesight_analysis::Delay;
use wavesight_analysis::annotate::{AnnotatedRow, Annotation, AwaitedInstruction};
use wavesight_query::columns::Align::{Elastic, Left, Right};
use wavesight_query::columns::Columns;
use wavesight_query::layout::{self, count, fraction, number};

use super::{Args, fine_bar, heat, share_text};
use crate::output::{FAINT, HEADING};

const LOOP: Style = AnsiColor::Cyan.on_default();
const BAR_COLUMNS: usize = 6;
const SOURCE_COLUMNS: usize = 16;
/// The column of the brackets and instructions, where notes start.
const TEXT: usize = 6;
const LINKS_SHOWN: usize = 3;
/// A link with less than this part of its wait's cycles is no explanation.
const LEAST_LINK_PART: f64 = 0.05;
/// Time between instructions gets a row from this share on.
const LEAST_IDLE_SHARE: f64 = 0.01;
/// A no-op, a gap or a stall has its producer named from this share on.
const LEAST_PRODUCER_SHARE: f64 = 0.0005;

pub fn write(out: &mut impl Write, annotation: &Annotation, args: &Args) -> io::Result<()> {
    let table = Columns::new(&[
        ("share", Right),
        ("", Left),
        ("hits", Right),
        ("each", Right),
        ("stall", Right),
        ("address", Right),
        ("instruction", Elastic),
        ("source", Left),
    ]);
    let greatest = annotation.instructions.iter().map(|row| row.cycles).max().unwrap_or(0);
    let mut listing = Listing {
        table: table.wide(args.wide),
        annotation,
        args,
        greatest,
        open: &[],
        source: None,
    };
    let least_cycles = args.min_share * annotation.wave_cycles as f64;
    let is_shown = |row: &AnnotatedRow| {
        args.unfold || (row.executed && row.cycles as f64 + row.idle_cycles as f64 >= least_cycles)
    };
    let fold_together = |one: &AnnotatedRow, next: &AnnotatedRow| {
        !is_shown(one)
            && !is_shown(next)
            && one.loops == next.loops
            && next.starts_function.is_none()
    };
    let functions =
        annotation.instructions.iter().filter(|row| row.starts_function.is_some()).count();
    for rows in annotation.instructions.chunk_by(fold_together) {
        listing.enter(&rows[0], functions > 1);
        if is_shown(&rows[0]) { listing.instruction(&rows[0]) } else { listing.fold(rows) }
    }
    listing.leave_all_but(0);
    writeln!(out)?;
    listing.table.write(out)?;
    let legend = "each: mean cycles of an execution; stall: those before its issue; ↳ what a wait \
        waits for, and when that issued; ↺ the same, from an earlier iteration; ⇠ a result that is needed just after it is made";
    writeln!(out, "\n  {FAINT}{}{FAINT:#}", layout::wrap(legend, 2, "  "))
}

struct Listing<'a> {
    table: Columns,
    annotation: &'a Annotation,
    args: &'a Args,
    greatest: u64,
    /// The loops whose brackets are open.
    open: &'a [u64],
    /// Of the last row that showed one.
    source: Option<(&'a str, u32)>,
}

impl<'a> Listing<'a> {
    fn brackets(&self) -> String {
        "│".repeat(self.open.len()) + if self.open.is_empty() { "" } else { " " }
    }

    fn leave_all_but(&mut self, kept: usize) {
        for depth in (kept..self.open.len()).rev() {
            self.table.note(TEXT, LOOP, "│".repeat(depth) + "└─");
        }
    }

    /// Closes and opens brackets on the way to `row`.
    fn enter(&mut self, row: &'a AnnotatedRow, name_functions: bool) {
        let kept = self.open.iter().zip(&row.loops).take_while(|(one, other)| one == other).count();
        self.leave_all_but(kept);
        if let Some(name) = row.starts_function.as_ref().filter(|_| name_functions) {
            self.table.note(0, HEADING, format!("{}:", layout::kernel_name(name, 90)));
        }
        for (depth, header) in row.loops.iter().enumerate().skip(kept) {
            let mut title = format!("{}┌─ loop {header:#x}", "│".repeat(depth));
            let place = (row.instruction.place.code_object, *header);
            if let Some(of) =
                self.annotation.loops.iter().find(|of| (of.code_object, of.header) == place)
            {
                title += &format!(": {}", wavesight_query::report::loop_summary(of));
            }
            self.table.note(TEXT, LOOP, title);
            self.source = None;
        }
        self.open = &row.loops;
    }

    fn instruction(&mut self, row: &'a AnnotatedRow) {
        let mean = |cycles: u64| {
            let mean = Some(layout::mean(cycles, row.hits));
            mean.filter(|mean| row.hits > 0 && mean != "0").unwrap_or_default()
        };
        let idle = fraction(row.idle_cycles, self.annotation.wave_cycles);
        if idle >= LEAST_IDLE_SHARE.max(self.args.min_share) {
            let text = format!("{}idle before the next: {}", self.brackets(), share_text(idle));
            self.table.note(TEXT, FAINT, text);
        }
        let text = match (row.branch_target, row.instruction.text.rsplit_once(' ')) {
            (Some(target), Some((branch, _))) => format!("{branch} → {target:#x}"),
            _ => row.instruction.text.clone(),
        };
        let here = row.instruction.source.first().map(|frame| (frame.file.as_str(), frame.line));
        let moved = here.filter(|_| here != self.source || self.args.min_share > 0.0);
        self.source = here.or(self.source);
        let source_columns = if self.args.wide { usize::MAX } else { SOURCE_COLUMNS };
        let source = moved.map(|(file, line)| layout::source_line(file, line, source_columns));
        let (hot, plain) = (heat(row.share), Style::new());
        self.table.styled_row([
            (hot, share_text(row.share)),
            (hot, fine_bar(fraction(row.cycles, self.greatest), BAR_COLUMNS)),
            (plain, if row.hits > 0 { number(row.hits) } else { String::new() }),
            (plain, mean(row.cycles)),
            (plain, mean(row.stall_cycles)),
            (FAINT, format!("{:#x}", row.instruction.place.address)),
            (if row.executed { hot } else { FAINT }, self.brackets() + &text),
            (FAINT, source.unwrap_or_default()),
        ]);
        if let Some(producer) = &row.producer {
            let (cycles, delay) = match producer.delay {
                Delay::Nop => (row.cycles, "the next reads"),
                Delay::Gap => (row.idle_cycles, "after a gap; it reads"),
                _ => (row.stall_cycles, "it reads"),
            };
            if fraction(cycles, self.annotation.wave_cycles)
                >= LEAST_PRODUCER_SHARE.max(self.args.min_share)
            {
                let (address, opcode) =
                    (producer.writer.place.address, wavesight_isa::mnemonic(&producer.writer.text));
                self.table.note(
                    TEXT,
                    FAINT,
                    format!(
                        "{}⇠ {delay} {} from {address:#x} {opcode}",
                        self.brackets(),
                        producer.registers
                    ),
                );
            }
        }
        let explains =
            |link: &&AwaitedInstruction| link.cycles as f64 > LEAST_LINK_PART * row.cycles as f64;
        let links = Vec::from_iter(row.waits_for.iter().filter(explains).take(LINKS_SHOWN));
        links.iter().for_each(|link| self.link(link, links.len() > 1));
    }

    fn link(&mut self, link: &AwaitedInstruction, with_share: bool) {
        let share = fraction(link.cycles, self.annotation.wave_cycles);
        let share = with_share.then(|| share_text(share) + " ");
        let text = format!(
            "{}{} {}{:#x} {}, {} ago",
            self.brackets(),
            if link.from_earlier_iteration { "↺" } else { "↳" },
            share.unwrap_or_default(),
            link.place.address,
            wavesight_isa::mnemonic(&link.instruction),
            count(link.median_distance_cycles.round() as u64, "cycle"),
        );
        self.table.note(TEXT, FAINT, text);
    }

    fn fold(&mut self, rows: &[AnnotatedRow]) {
        let instructions = count(rows.len() as u64, "instruction");
        let text = if rows.iter().any(|row| row.executed) {
            format!(
                "{instructions}, {} in all",
                layout::share(rows.iter().map(|row| row.share).sum())
            )
        } else {
            format!("{instructions} not executed")
        };
        self.table.note(TEXT, FAINT, format!("{}⋯ {text}", self.brackets()));
    }
}
