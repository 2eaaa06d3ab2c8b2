// What the page may ask of the server, and what it gets. These routes are private to the page that
// is embedded beside them, and change with it.
//
// The page is served at `/<token>/`, so it uses relative URLs only: `GET api/<route>?<query>`.
// A refusal has a status of 400 or more and a `Failure` as its body.
//
// Times are shader cycles on each engine's own clock, as in `wavesight annotate --cycles`. A span
// runs from `from` up to, but not including, `to`. A "row" is an index into the columns of `Code`.

import type { Diff, DispatchReport, Health, Loop, Recording } from "./results.js";

export interface Routes {
  status: { query: {}; reply: Status };
  capture: { query: { side?: Side }; reply: Capture };
  overview: { query: OfDispatch; reply: Overview };
  durations: { query: OfDispatch; reply: Durations };
  code: { query: OfDispatch; reply: Code };
  costs: { query: CostsQuery; reply: Costs };
  source: { query: OfDispatch & { file: number }; reply: Source };
  tracks: { query: OfDispatch; reply: Tracks };
  timeline: { query: TimelineQuery; reply: Timeline };
  wave: { query: OfDispatch & { wave: number }; reply: Wave };
  iteration: { query: IterationQuery; reply: Iteration | null };
  occurrence: { query: OccurrenceQuery; reply: Occurrence | null };
  gpu: { query: GpuQuery; reply: Gpu };
  diff: { query: {}; reply: Comparison };
  alignment: { query: { pair: number }; reply: Alignment };
}

export interface Failure {
  error: string;
}

/** `b` is the second capture of `wavesight view A B`. The default is `a`. */
export type Side = "a" | "b";

export interface OfDispatch {
  side?: Side;
  /** An index into `Capture.dispatches`. */
  dispatch: number;
}

// ---- Loading

/**
 * Always answered at once. Every other route waits for what it needs: `capture`, `overview`, `code`,
 * `source` and whole `costs` for the report; the rest for a second pass, the index.
 */
export interface Status {
  /** The paths as the user gave them: one, or two for a diff. */
  paths: string[];
  /** What is being decoded now; null if nothing is. `total_bytes` is 0 if it is unknown. */
  work: { stage: "report" | "index"; done_bytes: number; total_bytes: number } | null;
}

// ---- Overview

export interface Capture {
  /** As `wavesight check --json`. For an empty capture, its findings say why. */
  health: Health;
  dispatches: DispatchEntry[];
  /** The index of the one with the most wave time; null if there is no dispatch. */
  costliest: number | null;
}

export interface DispatchEntry {
  /** Its number, as `--dispatch` takes it. Two processes can have the same. */
  dispatch: string;
  process: string;
  path: string;
  kernel: string;
  target: string;
  /** Traced waves that have instructions. With none, `code` and `tracks` are empty. */
  waves: number;
  launched_waves: number;
  instructions: number;
  wave_cycles: number;
}

export interface Overview {
  /** As an element of `dispatches` in `wavesight report --json`. Find a place's row by its address. */
  report: DispatchReport;
  /** Its run's clock, counters and marker regions. */
  recording: Recording | null;
}

/** The lives of the measured waves. Bin i starts at `first_cycles + i * bin_cycles`. */
export interface Durations {
  first_cycles: number;
  bin_cycles: number;
  /** At most 40; none if no wave was measured. */
  counts: number[];
  /** A wave of each bin; null for an empty one. */
  examples: (number | null)[];
  /** The waves that `--wave median` and `--wave slowest` choose. */
  median: Wave | null;
  slowest: Wave | null;
}

// ---- Listing, source and flame graph

/** Every instruction of each function that ran, by address, in columns of equal length. */
export interface Code {
  code_object: number[];
  address: number[];
  text: string[];
  /** False for cold code. */
  executed: boolean[];
  /** What it mostly was; null if it left no entry in the trace. */
  kind: (Kind | null)[];
  /** The row that it branches to. */
  target: (number | null)[];
  /** Its innermost frame, an index into `frames`. Only a row that ran has one. */
  frame: (number | null)[];
  /** Its innermost loop, an index into `loops`. */
  loop: (number | null)[];
  functions: { row: number; name: string }[];
  /** Costliest first: the first is the main loop. */
  loops: CodeLoop[];
  frames: Frame[];
  /** Costliest first; none without a line table. `source` takes an index into this. */
  files: string[];
}

export interface CodeLoop {
  header_row: number;
  /** The first and last row that it holds. */
  first_row: number;
  last_row: number;
  /** An index into `loops`. */
  parent: number | null;
  report: Loop;
}

export interface Frame {
  function: string | null;
  /** An index into `files`. */
  file: number;
  /** Counts from 1; 0 is code that the compiler gave to no one line. */
  line: number;
  /** The frame that this one is inlined into. */
  caller: number | null;
}

export interface CostsQuery extends OfDispatch {
  /**
   * `all` (the default) counts the cycles that an instruction owns. `exposed` counts its
   * `ledger_cycles`, which no other wave covered; they exist only for the whole dispatch.
   */
  measure?: "all" | "exposed";
  /** Limits, as `annotate --cycles` and `--wave`. `from` and `to` come together. */
  from?: number;
  to?: number;
  wave?: number;
}

export interface Costs {
  /** `all` whenever there is a limit. */
  measure: "all" | "exposed";
  /** The waves behind the figures, for cost per wave; 0 if nothing ran within the limits. */
  waves: number;
  /** What a share is a fraction of: wave cycles, or for `exposed` the SIMDs' resident cycles. */
  total_cycles: number;
  /** Columns, by row. Only `cycles` follows the measure. */
  hits: number[];
  cycles: number[];
  stall_cycles: number[];
  idle_cycles: number[];
  /** By wait, and then costliest first. */
  links: WaitLink[];
  /** Each line that ran, by file and line. */
  lines: { file: number; line: number; self_cycles: number; inclusive_cycles: number }[];
  /** The flame graph: each function is followed by those inlined into it, costliest first. */
  calls: Call[];
}

export interface WaitLink {
  wait_row: number;
  load_row: number;
  cycles: number;
  hits: number;
  waited_hits: number;
  median_distance_cycles: number;
  from_earlier_iteration: boolean;
}

export interface Call {
  function: string | null;
  file: number;
  called_from: { file: number; line: number } | null;
  depth: number;
  self_cycles: number;
  inclusive_cycles: number;
  /** The rows of which it is the innermost function. */
  rows: number[];
}

export interface Source {
  file: string;
  found_at: string | null;
  /** The whole text, line 1 first; null if there is none, and then `problem` says why. */
  lines: string[] | null;
  /** Also set if there is text, but no MD5 to check it against. */
  problem: string | null;
}

// ---- Timeline

/**
 * What an instruction is, as a number. 0 to 7 use a unit, and 8 to 12 wait:
 * 0 matrix, 1 valu, 2 vmem, 3 lds, 4 salu, 5 smem, 6 branch, 7 message (the keys of `ByUnit`),
 * 8 vmem, 9 lds, 10 smem, 11 barrier, 12 other, 13 store_drain, 14 sleep, 15 translation,
 * 16 unexplained (the keys of `Waits`).
 *
 * The wave states are those of the time split. A wave is *stalled* in the `stall` of kinds 0 to 7 and
 * *issuing* in their rest, *waiting* in kinds 8 to 16, and *idle* between instructions.
 */
export type Kind = number;

export interface Tracks {
  /** From the first wave's begin to the last one's end. */
  from: number;
  to: number;
  /** A track for each slot that held a wave, by engine, CU, SIMD and slot. */
  wave: { engine: number; cu: number; simd: number; slot: number }[];
  /** A track for each unit of each SIMD that the dispatch used. */
  unit: { engine: number; cu: number; simd: number; kind: Kind }[];
}

export interface TimelineQuery extends OfDispatch {
  by: "wave" | "unit";
  /** Whole cycles, with `from < to`. They may lie outside the dispatch. */
  from: number;
  to: number;
  /** The columns of a summary, 1 to 4096. Ask for CSS pixels. */
  width: number;
  /** The tracks on screen: `count` (at most 256) from index `first` of `Tracks[by]`. */
  first: number;
  count: number;
  /** The loop whose iterations to mark, an index into `Code.loops`; by default the main one. */
  loop?: number;
}

export interface Timeline {
  from: number;
  to: number;
  first: number;
  /** All have `steps` or none has. */
  tracks: Track[];
}

export interface Track {
  /** Each instruction that overlaps the span, if there are at most `width / 2` on every track. */
  steps: Steps | null;
  /** Otherwise, by wave. */
  states: States | null;
  /** Otherwise, by unit: for each column, the percentage of it in which the unit worked. */
  busy: number[] | null;
  /** The rest is empty by unit. Each list is also empty if it would be too dense to draw. */
  waves: Wave[];
  /** The attempts of the loop's header in the span, and the one before it. Numbers count from 1. */
  iterations: { wave: number; number: number; begin: number }[];
  /** From a load's issue to the wait that it held up, for each wait among `steps`. */
  arrows: { step: number; load_row: number | null; load_issue: number }[];
  /** A point has `begin == end`. Of those of one depth within four columns, only the first is listed. */
  markers: { name: string; depth: number; begin: number; end: number }[];
}

/**
 * Columns, in order of `begin`. By wave, a step begins at its attempt, stalls for `stall` cycles and
 * owns `cycles` in all, the stall included. By unit, it begins at its issue and holds the unit for
 * `cycles`, and `stall` is how long it stalled before that; steps of different waves can overlap.
 */
export interface Steps {
  /** Counted from `Timeline.from`, so it can be negative. */
  begin: number[];
  cycles: number[];
  stall: number[];
  kind: Kind[];
  /** Null if the instruction could not be placed. */
  row: (number | null)[];
  wave: number[];
}

/** For each column, percentages of its time. What is left of 100 had no wave. */
export interface States {
  issuing: number[];
  stalled: number[];
  waiting: number[];
  idle: number[];
  /** The kind with most of `issuing` and of `stalled` (0 to 7), and of `waiting` (8 to 16). */
  unit: Kind[];
  stall: Kind[];
  wait: Kind[];
}

export interface Wave {
  /** As `annotate --wave` takes it. Waves that are not measured come after those that are. */
  wave: number;
  /** An index into `Tracks.wave`. */
  track: number;
  begin: number;
  end: number;
  instructions: number;
  status: "complete" | "unplaced" | "cut" | "lost_data";
}

/**
 * `next` and `previous` go by the begin, strictly after or before cycle `at`. They stay in `wave`
 * while it has more, and then go on to the later or earlier waves of its track. Without `wave`,
 * they take the nearest in any wave.
 */
export interface Seek {
  at?: number;
  wave?: number;
}

export interface IterationQuery extends OfDispatch, Seek {
  which: "typical" | "next" | "previous";
  /** By default the main loop. */
  loop?: number;
}

export interface Iteration {
  wave: number;
  track: number;
  number: number;
  begin: number;
  end: number;
}

export interface OccurrenceQuery extends OfDispatch, Seek {
  /** `nearest` prefers `wave`, but looks in all. */
  which: "nearest" | "next" | "previous";
  row: number;
}

/** One execution of an instruction. */
export interface Occurrence {
  wave: number;
  track: number;
  row: number;
  begin: number;
  cycles: number;
  stall: number;
}

// ---- The whole GPU

export interface GpuQuery extends OfDispatch {
  /** By default all of the dispatch. */
  from?: number;
  to?: number;
  width: number;
  /** The compute units on screen; by default the first 256, which is also the most. */
  first?: number;
  count?: number;
}

export interface Gpu {
  /**
   * Whether all engines are on one axis: each has its `Clock.engines[].offset_cycles` added to all
   * times here. Without real-time records each keeps its own clock.
   */
  aligned: boolean;
  /** The span that was asked for, and that of the whole dispatch. */
  from: number;
  to: number;
  whole: { from: number; to: number };
  /** Every compute unit that ran a wave of the dispatch. `lanes` is the most that it held at once. */
  units: { engine: number; cu: number; traced: boolean; lanes: number }[];
  first: number;
  /** From `units[first]` on. All have `waves`, or all have `resident`: mean waves in each column. */
  rows: { waves: GpuWaves | null; resident: number[] | null }[];
  /** Mean waves per SIMD in each column, over all `units`. */
  occupancy: number[];
  /** The streamed counters, per sampling interval and over all units; then utilisations, 0 to 1. */
  counters: { name: string; is_utilisation: boolean; values: number[] }[];
}

/** Columns, in order of `begin`. */
export interface GpuWaves {
  begin: number[];
  end: number[];
  /** Where to draw it so that none overlap: below the unit's `lanes`. */
  lane: number[];
  simd: number[];
  slot: number[];
  /** Its number on the timeline, if its instructions were traced. */
  wave: (number | null)[];
}

// ---- Two captures

export interface Comparison {
  /** As `wavesight diff --json --top 20`. */
  diff: Diff;
  /** For each of `diff.dispatches`, its indexes into each side's `Capture.dispatches`, the typical launch's first. */
  pairs: { a: [number, ...number[]]; b: [number, ...number[]] }[];
}

/** The executed instructions of a pair, side by side: rows of each side's `Code`, in columns. */
export interface Alignment {
  /** In the order of A; null where an instruction is only in the other. */
  a: (number | null)[];
  b: (number | null)[];
  a_cycles_per_wave: number[];
  b_cycles_per_wave: number[];
}

// ---- The HTML export

/**
 * An exported file has no server. It has this as JSON in `<script type="application/json"
 * id="embedded">`, with the replies for one dispatch.
 *
 * The export inlines each `<link rel="stylesheet" href="…">` and `<script type="module" src="…">` of
 * index.html, written just so, and maps the modules by their static relative imports. So the page
 * must not use `import.meta`, workers, or `url()` to other files. Served or exported, it may not use
 * inline scripts, `<style>` or `style="…"` (`element.style` is fine); images may be `data:` URLs.
 */
export interface Embedded {
  /** The index of the dispatch in `capture.dispatches`, which lists no other. */
  dispatch: 0;
  status: Status;
  capture: Capture;
  overview: Overview;
  /** Of all measured waves. The `track` of one outside the window is past the last. */
  durations: Durations;
  code: Code;
  costs: { all: Costs; exposed: Costs };
  /** By file. */
  source: Source[];
  /** `from` and `to` are those of the window, and only tracks with a wave in it are listed. */
  tracks: Tracks;
  /** All those tracks over the whole window, always with `steps`: at most 200,000 in all. */
  timeline: { wave: Timeline; unit: Timeline };
  /** The typical iteration of the main loop, if it lies in the window. */
  typical: Iteration | null;
  /** The whole dispatch, 1,200 columns wide. */
  gpu: Gpu;
}
