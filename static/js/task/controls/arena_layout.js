/** Where the circle and the waiting items go, and how large the items can be. All lengths are in pixels. */

const GAP = 4;
const SMALLEST = 24;
/** The items may cover this share of the circle, which leaves room to keep them apart. */
const MOST_COVER = 0.4;
/** The circle takes at least this share of the stage's shorter side, and is at least this many items wide. */
const LEAST_SHARE = 0.7;
const LEAST_ITEMS_ACROSS = 4;

/**
 * @param {{width: number, height: number}} stage
 * @param {number} n The number of items.
 * @param {number} ratio An item's width over its height.
 * @param {number} largest The most for its width.
 */
export function layOut(stage, n, ratio, largest) {
  for (let tall = Math.max(SMALLEST, Math.floor(largest / ratio)); ; tall -= 1) {
    const item = { width: tall * ratio, height: tall };
    const [below, beside] = [putBelow(stage, n, item), transpose(putBelow(flip(stage), n, flip(item)))];
    const best = below.diameter >= beside.diameter ? below : beside;
    const needed = Math.max(
      Math.sqrt((4 * n * item.width * item.height) / (Math.PI * MOST_COVER)),
      LEAST_SHARE * Math.min(stage.width, stage.height),
      LEAST_ITEMS_ACROSS * item.width,
    );
    // An item's centre stays within `reach`, so that it hardly sticks out.
    if (best.diameter >= needed || tall === SMALLEST) return { ...best, item, reach: Math.max(1, (best.diameter - tall) / 2) };
  }
}

/** The circle on top, and rows of waiting items below it. */
function putBelow({ width, height }, n, item) {
  const [across, down] = [item.width + GAP, item.height + GAP];
  const nRows = Math.ceil(n / Math.max(1, Math.floor(width / across)));
  const nColumns = Math.ceil(n / nRows);
  const diameter = Math.min(width, height - nRows * down - GAP);
  const top = (height - diameter - nRows * down - GAP) / 2;
  const slots = Array.from({ length: n }, (_, index) => [
    width / 2 + ((index % nColumns) - (nColumns - 1) / 2) * across,
    top + diameter + GAP + (Math.floor(index / nColumns) + 0.5) * down,
  ]);
  return { diameter, centre: [width / 2, top + diameter / 2], slots };
}

const flip = ({ width, height }) => ({ width: height, height: width });
const swap = ([x, y]) => [y, x];
const transpose = ({ diameter, centre, slots }) => ({ diameter, centre: swap(centre), slots: slots.map(swap) });
