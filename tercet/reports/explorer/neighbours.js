const N_NEIGHBOURS = 6;

/** @typedef {{rows: number[][], distances: number[][], low: number[][], high: number[][], probabilities: number[][]}} Nearest */

/** In all dimensions, not only the two shown. @param {?number[][]} positions @param {?Nearest} nearest */
export function findNeighbours(positions, index, nearest) {
  if (!positions[index]) return [];
  // The positions are rounded, so their order could differ from that of the fit's own list.
  if (nearest) return nearest.rows[index];
  const measure = (position) => Math.hypot(...position.map((value, axis) => value - positions[index][axis]));
  const gaps = positions.flatMap((position, other) => (position && other !== index ? [[measure(position), other]] : []));
  return gaps.sort((a, b) => a[0] - b[0]).slice(0, N_NEIGHBOURS).map(([, other]) => other);
}

/** The lines under an item's neighbour of this rank. @param {?Nearest} nearest @returns {string[]} */
export function describeNeighbour(nearest, index, rank) {
  if (!nearest) return [];
  const [distance, low, high] = [nearest.distances, nearest.low, nearest.high].map((values) => values[index][rank].toFixed(2));
  return [`${distance} (${low}–${high})`, `nearest: ${spellProbability(nearest.probabilities[index][rank])}`];
}

/** It is counted in about a hundred draws, which cannot show that something is certain or impossible. */
function spellProbability(probability) {
  if (probability < 0.01) return "<1%";
  return probability > 0.99 ? ">99%" : `${Math.round(100 * probability)}%`;
}
