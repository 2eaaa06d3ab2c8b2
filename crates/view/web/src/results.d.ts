// The JSON of `wavesight report` and `diff`, generated from docs/schema, which describes each field.

export type Action = object | object | object | object;

export interface Address {
  address: number;
  code_object: number;
}

export interface BackPressure {
  by_burst_position: Array<Stalls>;
  by_outstanding: Array<Stalls>;
}

export interface Barrier {
  address: number;
  code_object: number;
  cycles: number;
  hits: number;
  instruction: string;
  last_wave_counts: Array<number>;
  last_wave_cycles: Ledger;
  last_wave_spot: Spot | null;
  meetings: number;
  share: number;
  source: Array<SourceFrame>;
  spread_cycles: number;
}

export interface BlockCost {
  address: number;
  code_object: number;
  cycles: number;
  hits: number;
  instructions: number;
  last_address: number;
}

export interface ByUnit {
  branch: number;
  lds: number;
  matrix: number;
  message: number;
  salu: number;
  smem: number;
  valu: number;
  vmem: number;
}

export interface Change {
  after: number;
  before: number;
}

export interface Clock {
  engines: Array<EngineClock>;
  realtime_hertz: number;
  shader_hertz: number;
}

export interface Coincidence {
  busy_cycles: number;
  idle_cycles: number;
  states: Array<Entry>;
}

export interface Comparison {
  after: Side;
  before: Side;
  instructions: Array<PlaceChange>;
  kinds: Array<KindChange>;
  launch_differences: Array<string>;
  lines: Array<LineChange>;
  loops: Array<LoopChange>;
  matrix: PipeChange | null;
  reason: string | null;
  split: Array<PartChange>;
  time_cycles: TimeChange;
  truncated: boolean;
  valu: PipeChange | null;
  verdict: TimeVerdict;
  wave_life_cycles: Estimate;
}

export interface Counter {
  name: string | null;
  peak: number;
  total: number;
}

export interface Counters {
  counters: Array<Counter>;
  interval_cycles: number | null;
  matrix_throughput: Array<Throughput>;
  overall_utilisation: number | null;
  utilisation: Array<UnitUtilisation>;
}

export interface Diagnostic {
  actions: Array<Action>;
  byte_offset: number | null;
  engine: number | null;
  file: string;
  kind: Kind;
  message: string;
  pc: Address | null;
  remedy: string;
  severity: Severity;
  waves: Array<WaveId>;
  waves_truncated: boolean;
}

export interface Diff {
  check_after: Health;
  check_before: Health;
  dispatches: Array<Comparison>;
  only_after: Array<Side>;
  only_before: Array<Side>;
}

export interface DispatchReport {
  back_pressure: BackPressure;
  barriers: Array<Barrier>;
  barriers_truncated: boolean;
  dispatch: string;
  findings: Array<Finding>;
  has_stalls: boolean;
  hotspots: Array<InstructionCost>;
  hotspots_from_listing: boolean;
  hotspots_truncated: boolean;
  instructions: number;
  kernel: string;
  launched_waves: number;
  loops: Array<Loop>;
  loops_truncated: boolean;
  matrix: Pipe | null;
  measured_waves: number;
  occupancy: Occupancy | null;
  path: string;
  phase_cycles: Phases;
  process: string;
  source: SourceCosts;
  split_cycles: Split;
  target: string;
  time: Time;
  units: Units | null;
  unplaced_instructions: number;
  valu: Pipe | null;
  waits: Array<WaitLink>;
  waits_truncated: boolean;
  wave_cycles: number;
  waves: number;
  waves_by_status: WaveCounts;
}

export interface EngineClock {
  engine: number;
  offset_cycles: number | null;
  shader_hertz: number | null;
}

export type Entry = "vmem_issue" | "vmem_wait" | "lds_issue" | "lds_wait" | "smem_wait" | "valu" | "scalar" | "other" | "barrier" | "store_drain" | "nothing";

export interface EntryChange {
  cycles_per_wave: Change;
  entry: Entry;
  idle_cycles_per_wave: Change;
}

export interface Estimate {
  after: number;
  before: number;
  noise: number | null;
  verdict: Verdict;
}

export interface Exposure {
  address: number;
  code_object: number;
  hidden_cycles: Stretches;
  instruction: string;
  total_cycles: Stretches;
}

export interface Finding {
  advice: string;
  evidence: string;
  figures: object;
  kind: Pattern;
  max_gain: number;
  place: Spot | null;
  stake_cycles: number;
  title: string;
}

export interface FunctionCost {
  file: string;
  function: string;
  inclusive_cycles: number;
  instructions: number;
  self_cycles: number;
}

export interface Health {
  findings: Array<Diagnostic>;
  instructions: number;
  runs: number;
  sound: boolean;
  traces: number;
  unplaced_instructions: number;
  waves_by_status: WaveCounts;
}

export interface InstructionCost {
  address: number;
  code_object: number;
  cycles: number;
  hits: number;
  idle_cycles: number;
  instruction: string;
  ledger_cycles: number;
  loop_header: number | null;
  share: number;
  source: Array<SourceFrame>;
  stall_cycles: number;
}

export interface Iteration {
  begin_cycle: number;
  cu: number;
  end_cycle: number;
  engine: number;
  simd: number;
  slot: number;
}

export type Kind = "no_waves" | "no_wave_on_traced_unit" | "no_instructions" | "ends_with_waves_running" | "truncated" | "packet_loss" | "mostly_zeros" | "damaged" | "unreadable" | "unsupported" | "missing_code_object" | "ambiguous_code_object" | "code_mismatch" | "paired_code_object" | "no_line_table" | "missing_wave_files" | "missing_trace" | "unused_code_object" | "packed" | "ambiguous_trace" | "changed" | "rocprof_v2" | "copied_run";

export interface KindChange {
  cycles_per_wave: Change;
  hits_per_wave: Change;
  mnemonic: string;
}

export interface Ledger {
  barrier: number;
  lds_issue: number;
  lds_wait: number;
  nothing: number;
  other: number;
  scalar: number;
  smem_wait: number;
  store_drain: number;
  valu: number;
  vmem_issue: number;
  vmem_wait: number;
}

export interface Limit {
  resource: Resource;
  waves_per_simd: number;
}

export interface Limits {
  by_resource: Array<Limit>;
  for_another_wave: number | null;
  limited_by: Resource;
  waves_per_simd: number;
}

export interface LineChange {
  after: SourceFrame | null;
  before: SourceFrame | null;
  cycles_per_wave: Change;
}

export interface LineCost {
  file: string;
  function: string | null;
  inclusive_cycles: number;
  instructions: number;
  line: number;
  self_cycles: number;
}

export interface Loop {
  code_object: number;
  cycles: number;
  depth: number;
  header: number;
  instruction_mix: ByUnit;
  instructions: number;
  iterations: number;
  parent: number | null;
  period_cycles: Periods;
  pipe_utilisation: number;
  share: number;
  source: Array<SourceFrame>;
  split_cycles: Split;
  typical_iteration: Iteration;
  waves: number;
}

export interface LoopChange {
  after: LoopSide | null;
  before: LoopSide | null;
  period_cycles: Estimate | null;
}

export interface LoopSide {
  cycles_per_wave: number;
  header: number;
  instructions_per_iteration: number;
  iterations_per_wave: number;
  pipe_utilisation: number;
  source: Array<SourceFrame>;
}

export interface Markers {
  ignored: number;
  regions: Array<Region>;
  regions_truncated: boolean;
  unknown_ids: number;
  unmatched_exits: number;
}

export type Memory = "vector" | "lds" | "scalar";

export interface MemoryLatency {
  address: number;
  code_object: number;
  deviation_cycles: number;
  error_cycles: number;
  hits: number;
  instruction: string;
  mean_cycles: number;
  mean_issue_cycles: number;
  mean_stall_cycles: number;
}

export interface Occupancy {
  compute_units: number;
  limits: Limits | null;
  mean_waves_per_simd: number;
  peak_waves_per_simd: number;
  resources: Resources;
  span_cycles: number;
  tail_share: number | null;
  timeline: Array<number>;
  timeline_step_cycles: number;
}

export interface PartChange {
  cycles_per_wave: Change;
  part: string;
  state: string;
}

export type Pattern = "back_pressure" | "late_load" | "lds_bound" | "scalar_wait" | "spills" | "slow_wave" | "barriers" | "vector_work" | "dependencies" | "scalar_work" | "gaps" | "registers" | "lds_size" | "small_launch" | "tail" | "prologue" | "epilogue";

export interface Periods {
  count: number;
  mean: number;
  median: number;
  p95: number;
}

export interface Phases {
  after: number;
  before: number;
  between: number;
  inside: number;
}

export interface Pipe {
  busy_cycles: number;
  coincidences: Array<Coincidence>;
  coincidences_truncated: boolean;
  idle_bound_cycles: Ledger;
  idle_cycles: Ledger;
  instructions: number;
  resident_cycles: number;
  unknown_opcodes: Array<string>;
  utilisation: number;
  wave_cycles: Ledger;
  work_cycles: number;
}

export interface PipeChange {
  ledger: Array<EntryChange>;
  utilisation: Change;
}

export interface PlaceChange {
  after: Spot | null;
  before: Spot | null;
  cycles_per_wave: Change;
  hits_per_wave: Change;
}

export type Recorder = "rocprofv3" | "mesa" | "tinygrad";

export interface Recording {
  clock: Clock | null;
  counters: Counters | null;
  dispatch: number;
  markers: Markers | null;
  memory_latency: Array<MemoryLatency>;
  memory_latency_truncated: boolean;
  path: string;
  process: string;
}

export interface Region {
  depth: number;
  hits: number;
  inclusive_cycles: number;
  is_point: boolean;
  kernel: string;
  left_open: number;
  name: string;
  self_cycles: number;
  share: number;
  source: string | null;
}

export interface Report {
  check: Health;
  dispatches: Array<DispatchReport>;
  recordings: Array<Recording>;
}

export type Resource = "wave_slots" | "vgprs" | "sgprs" | "lds" | "workgroup_size";

export interface Resources {
  lds_bytes: number | null;
  scratch_bytes: number | null;
  sgpr_spills: number | null;
  sgprs: number | null;
  vgpr_spills: number | null;
  vgprs: number | null;
  wave_size: number | null;
  workgroup_size: number | null;
}

export interface Setting {
  name: string;
  value: string | null;
}

export type Severity = "problem" | "note";

export interface Side {
  complete: boolean;
  dispatch: string;
  instructions_per_wave: number;
  kernel: string;
  lds_bytes: number | null;
  measured_waves: number;
  peak_waves_per_simd: number | null;
  target: string;
  time: Time;
  vgprs: number | null;
  workgroups: number;
}

export interface SourceCosts {
  blocks: Array<BlockCost>;
  functions: Array<FunctionCost>;
  has_line_table: boolean;
  lines: Array<LineCost>;
  one_line_dominates: boolean;
  total_cycles: number;
  truncated: boolean;
}

export interface SourceFrame {
  file: string;
  function: string | null;
  line: number;
}

export interface Split {
  idle: number;
  issuing: ByUnit;
  stalled: ByUnit;
  waiting: Waits;
}

export interface Spot {
  address: number;
  code_object: number;
  instruction: string;
  source: Array<SourceFrame>;
}

export interface Stalls {
  loads: number;
  stall_cycles: number;
}

export interface Stretches {
  idle: number;
  issue: number;
  stall: number;
}

export interface Throughput {
  operations: number;
  peak_operations_per_second: number | null;
  type: string;
}

export interface Time {
  at_least_cycles: number | null;
  cycles: number | null;
  launches: number;
  microseconds: number | null;
  timed_launches: number;
}

export interface TimeChange {
  after: number | null;
  before: number | null;
  noise: number | null;
}

export type TimeVerdict = "not_comparable" | "inconclusive" | "faster" | "slower" | "same";

export interface UnitCycles {
  branch: number;
  bvh: number;
  lds: number;
  matrix: number;
  other: number;
  scalar: number;
  valu: number;
  vmem: number;
}

export interface UnitUtilisation {
  counter: string;
  mean: number;
  peak: number;
  unit: string;
}

export interface Units {
  busy_cycles: UnitCycles;
  exposed: Array<Exposure>;
  exposed_truncated: boolean;
  hidden_cycles: Stretches;
  resident_cycles: number;
  total_cycles: Stretches;
}

export type Verdict = "same" | "within_noise" | "uncertain" | "faster" | "slower" | "not_comparable";

export interface WaitLink {
  cycles: number;
  from_earlier_iteration: boolean;
  hits: number;
  ledger_cycles: number;
  load: Spot;
  median_distance_cycles: number;
  memory: Memory;
  released: number;
  share: number;
  shared_hits: number;
  wait: Spot;
  waited_hits: number;
}

export interface Waits {
  barrier: number;
  lds: number;
  other: number;
  sleep: number;
  smem: number;
  store_drain: number;
  translation: number;
  unexplained: number;
  vmem: number;
}

export interface WaveCounts {
  complete: number;
  cut: number;
  lost_data: number;
  no_instructions: number;
  unplaced: number;
  unread: number;
}

export interface WaveId {
  begin_cycle: number;
  cu: number;
  simd: number;
  slot: number;
}
