/** @typedef {{x: number, y: number, w: number, h: number}} Box By its centre. */

const CELL = 64;
const FARTHEST = 1_500;
const MAX_DIRECTIONS = 40;

/** Steps in all directions as [dx, dy, length], the shortest first. Long ones need not be as fine. */
const STEPS = [[0, 0, 0]];
for (let length = 3; length < FARTHEST; length += Math.max(3, length / 12)) {
  const nDirections = Math.min(MAX_DIRECTIONS, 4 * Math.ceil(length / 4));
  for (let turn = 0; turn < nDirections; turn++) {
    const angle = (2 * Math.PI * turn) / nDirections;
    STEPS.push([length * Math.sin(angle), -length * Math.cos(angle), length]);
  }
}

/** Boxes in a frame, filed by where they are, so that looking for room takes no longer with 10,000 of them. */
export class Board {
  #cells = new Map();

  constructor(width, height) {
    Object.assign(this, { width, height });
  }

  /** @param {Box} box */
  add(box) {
    for (const key of listCells(box)) this.#cells.get(key)?.push(box) ?? this.#cells.set(key, [box]);
  }

  /** @param {Box} box */
  remove(box) {
    for (const key of listCells(box)) this.#cells.set(key, this.#cells.get(key).filter((other) => other !== box));
  }

  /** @param {Box} box @returns {Box | undefined} */
  findOverlap(box) {
    for (const key of listCells(box)) {
      const found = this.#cells.get(key)?.find((other) => doOverlap(box, other));
      if (found) return found;
    }
  }

  /** The nearest free place for a box, at most `reach` away. @param {Box} box @returns {Box | undefined} */
  findRoom({ x, y, w, h }, reach) {
    let obstacle;
    for (const [dx, dy, length] of STEPS) {
      if (length > reach) return;
      const box = { x: x + dx, y: y + dy, w, h };
      // What blocked the last step mostly blocks this one too.
      if (!this.#contains(box) || (obstacle && doOverlap(box, obstacle))) continue;
      obstacle = this.findOverlap(box);
      if (!obstacle) return box;
    }
  }

  #contains({ x, y, w, h }) {
    return x >= w / 2 && y >= h / 2 && x <= this.width - w / 2 && y <= this.height - h / 2;
  }
}

/** @param {Box} one @param {Box} other */
export function doOverlap(one, other) {
  return 2 * Math.abs(one.x - other.x) < one.w + other.w && 2 * Math.abs(one.y - other.y) < one.h + other.h;
}

function listCells({ x, y, w, h }) {
  const keys = [];
  for (let column = Math.floor((x - w / 2) / CELL); column * CELL <= x + w / 2; column++) {
    for (let row = Math.floor((y - h / 2) / CELL); row * CELL <= y + h / 2; row++) keys.push(column * 2 ** 14 + row);
  }
  return keys;
}
