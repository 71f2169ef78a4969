// The rows of the heat map: a part of the time, a call of MPI or a function, on each rank.

/** @import { Session } from "./session.js" */

const LEAST_CALL_SHARE = 0.01; // of the time in MPI

/** @type {Record<string, string>} */
const STATE_TITLES = {
  computing: "Computing",
  mpi: "In MPI",
  openmp_wait: "Waiting in OpenMP",
  other_blocked: "Blocked otherwise",
  openmp_overhead: "OpenMP overhead",
  io: "I/O",
  cpu_wait: "Waiting for a CPU",
  unknown: "No stack",
};

/** @typedef {{ kind: "state" | "call" | "function", title: string, fn?: number }} StripSubject */

export class Strip {
  /** @param {StripSubject} subject @param {Float64Array} weights By rank. @param {number} period */
  constructor(subject, weights, period) {
    this.subject = subject;
    this.weights = weights;
    this.least = weights.reduce((a, b) => Math.min(a, b));
    this.most = weights.reduce((a, b) => Math.max(a, b));
    this.mean = weights.reduce((a, b) => a + b) / weights.length;
    // The furthest that chance alone is likely to put one of this many ranks.
    this.noise = Math.sqrt(2 * Math.log(weights.length) * this.mean * period);
  }

  /** Of these ranks, the one furthest from the mean. @param {number} from @param {number} to */
  extreme(from, to) {
    const distance = (/** @type {number} */ at) => Math.abs(this.weights[at] - this.mean);
    let found = from;
    for (let at = from + 1; at < to; at++) if (distance(at) > distance(found)) found = at;
    return found;
  }

  /** From -1 to 1, less what sampling noise explains. @param {number} at */
  deviation(at) {
    const difference = this.weights[at] - this.mean;
    const excess = Math.max(Math.abs(difference) - this.noise, 0);
    return Math.sign(difference) * Math.min(excess / (this.mean || 1), 1);
  }

  get isMpi() {
    return this.subject.kind === "state" && this.subject.title === STATE_TITLES.mpi;
  }
}

/** The rows for the selected range. @param {Session} session @param {number[]} numbers */
function selectedRankWeights(session, numbers) {
  const { entries, leafIsBlocked, leafRows, rankWeights, details } = session.profile;
  const { from, to, running, blocked } = session.scope();
  const { lanes, shared_ranks: shared } = details.timeline;
  const columnOf = new Map(numbers.map((rank, column) => [rank, column]));
  const columns = [...lanes.map(({ rank }) => rank ?? -1), ...shared].map(
    (rank) => columnOf.get(rank) ?? -1,
  );
  const rows = rankWeights.map(() => new Float64Array(numbers.length));
  leafIsBlocked.forEach((isBlocked, leaf) => {
    if (!(isBlocked ? blocked : running)) return;
    for (let entry = entries.first[leaf]; entry < entries.first[leaf + 1]; entry++) {
      const [weight, column] = [entries.within(entry, from, to), columns[entries.slot[entry]]];
      if (!weight || column < 0) continue;
      for (const rowOf of leafRows) if (rowOf[leaf]) rows[rowOf[leaf] - 1][column] += weight;
    }
  });
  return rows;
}

/** Those that are not empty, with MPI's calls below their sum. @param {Session} session @param {RankDetails} ranks */
export function makeStrips(session, { numbers, states, calls, functions }) {
  const { rankWeights, hasRankSlots, details } = session.profile;
  /** @type {StripSubject[]} */
  const subjects = [];
  for (const key of states) subjects.push({ kind: "state", title: STATE_TITLES[key] ?? key });
  for (const title of calls) subjects.push({ kind: "call", title });
  for (const fn of functions) subjects.push({ kind: "function", title: details.names[fn], fn });
  const { time, show } = session.state.values;
  const rows = (time || show) && hasRankSlots ? selectedRankWeights(session, numbers) : rankWeights;
  const strips = subjects.map((subject, row) => new Strip(subject, rows[row], details.period));
  const ofCalls = strips.splice(states.length, calls.length);
  return strips
    .flatMap((strip) =>
      strip.isMpi
        ? [strip, ...ofCalls.filter(({ most }) => most >= LEAST_CALL_SHARE * strip.most)]
        : strip,
    )
    .filter(({ most }) => most);
}
