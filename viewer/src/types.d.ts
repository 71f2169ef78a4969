// The block "details" of a page, as src/report/html/*.c write it. Amounts are in nanoseconds, or
// else in events or bytes.

/** The number of a figure that follows the selection; 0 for one without samples. */
type Tally = number;

interface Details {
  version: string;
  unit: "seconds" | "events" | "bytes";
  event: string;
  period: number;
  /** In a comparison, the runs before come first. */
  runs: Run[];
  names: string[];
  /** Empty where a name has no shorter form, and null where that ends at its first "(". */
  briefNames: (string | null)[];
  modules: string[];
  files: string[];
  sites: number;
  nodes: number;
  /** Of tallies. */
  sets: number;
  timeline: TimelineDetails;
  comparison?: Comparison;
  /** Missing with --no-source. */
  sources?: Source[];
  /** Outer ones first. Missing in a comparison. */
  loops?: Loop[];
  ranks?: RankDetails;
  resident?: ResidentDetails;
  summary?: Summary;
  wait_parts?: number;
  wait_sites?: WaitSite[];
  io?: WaitSite[];
}

interface Summary {
  verdict: string;
  parts: Record<string, number>;
  part_tallies: { key: string; title: string; tally: Tally }[];
  findings: { seconds: number; title: string; text: string; advice: string }[];
  notes: string[];
}

/** As `sonde report` gives it, and so in seconds. */
interface WaitSite {
  syscall: string | null;
  kind: string;
  object: string | null;
  name: string | null;
  file: string | null;
  line: number | null;
  blocked: number;
  running: number;
  count: number | null;
  count_is: "exact" | "estimate" | "lower_bound" | null;
  longest: number | null;
  holder: { tid: number; name: string | null; others: number } | null;
}

interface ResidentDetails {
  /** In turn, a time since the start of the run, and the bytes from then on. */
  steps: number[];
  /** The largest only. */
  processes: ResidentProcess[];
}

interface ResidentProcess {
  name: string;
  pid: number;
  rank?: number;
  steps: number[];
}

interface Run {
  title: string;
  command: string;
  is_base: boolean;
  leaves: number;
  facts: [string, string][];
  /** In seconds since 1970. */
  began?: number;
  exit_status: number | null;
  /** The cause of the others comes first. */
  killed: Killed[];
  /** Why it is not one whole run. */
  flaws: string | null;
  quality: Quality;
  /** How many of its notes, from the first, are no trifles. */
  notes_that_matter: number;
  /** Missing in a comparison. */
  quality_tallies?: QualityTallies;
}

type StackTallies = Record<"whole" | "complete" | "inferred" | "named" | "with_line", Tally>;

interface QualityTallies {
  /** Of the time that has a stack. */
  running: StackTallies;
  blocked: StackTallies;
  on_cpu: Tally;
  not_sampled: Tally;
  runnable: Tally;
  /** For each note, what its share is made of. */
  notes: { part: Tally; whole: Tally }[];
}

interface Killed {
  signal: number;
  /** "SEGV". */
  name: string | null;
  rank?: number;
}

interface Note {
  share: number | null;
  text: string;
  advice: string;
  /** Set by the page, on one that cannot follow the selection. */
  isOfRun?: boolean;
}

interface Quality {
  samples: number;
  lost_samples: number;
  throttled_samples: number;
  finished: boolean;
  samples_known: boolean;
  with_stack: number | null;
  complete_stacks: number | null;
  inferred_stacks: number | null;
  named: number | null;
  with_line: number | null;
  sampled_seconds: number | null;
  blocked_seconds: number | null;
  runnable_seconds: number | null;
  idle_threads: number;
  idle_seconds: number | null;
  not_sampled_seconds: number | null;
  unsampled_system_seconds: number | null;
  cpu_seconds: number | null;
  elapsed_seconds: number | null;
  kept_by_filters: number;
  notes: Note[];
}

interface TimelineDetails {
  /** Where tick 0 begins, since the start of the run. */
  start: number;
  /** The length of a tick; 0 where samples have no times. */
  tick: number;
  ticks: number;
  entries: number;
  lanes: Lane[];
  /** The rank of each slot after those of the lanes. */
  shared_ranks: number[];
}

interface Lane {
  /** More than one in the lane that gathers the least busy; the rest is then missing. */
  threads: number;
  name?: string;
  tid?: number;
  pid?: number;
  /** Unlike a pid, this number is never used twice. */
  process?: number;
  rank?: number;
  /** An exec gives a thread a second lane. */
  exec?: "before" | "after";
}

interface Comparison {
  /** Without it, the changes have no bounds. */
  has_verdict: boolean;
  whole: Change;
  /** "ranks" or "working threads", if the sides have different numbers of them. */
  differs_in: string | null;
  /** By the function's number. */
  self: Record<number, Change | undefined>;
  total: Record<number, Change | undefined>;
}

/** As `sonde diff` gives it, and so in seconds rather than nanoseconds. */
interface Change {
  low: number;
  high: number;
  significant: boolean;
}

interface Source {
  file: number;
  /** Why it could not be read. */
  absence: string | null;
  may_have_moved: boolean;
  /** Why its lines may not match; it follows the file's name. */
  warning: string | null;
  excerpts: { first: number; lines: string[] }[];
}

interface Loop {
  /** Of its function. */
  name: string;
  /** The last part of its path. */
  file: string;
  first: number;
  last: number;
  is_unoptimised: boolean;
  self: Tally;
  total: Tally;
  scalar: Tally;
  /** The narrowest first. */
  vectors: { bits: number; tally: Tally }[];
}

interface RankDetails {
  numbers: number[];
  /** The rows of the column "rank.weight" are these, then the calls of MPI, then the functions. */
  states: string[];
  calls: string[];
  functions: number[];
}
