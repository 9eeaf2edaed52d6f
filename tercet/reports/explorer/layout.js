/* global d3 */
import { Board, doOverlap } from "./board.js";
import { measureLabel } from "./labels.js";
import { pushApart, swapPlaces } from "./spreading.js";

const LEVELS_PER_DOUBLING = 3;
// Thumbnails grow more slowly than the gaps between them, so zooming makes room.
const GROWTH = 0.45;
const [SMALLEST_SIDE, SELECTED_SIDE, LARGEST_SIDE, LARGEST_ZOOMED_SIDE] = [24, 36, 84, 160];
const [SMALLEST_FONT, LARGEST_FONT] = [12, 16];
// Shares of the map's area: what thumbnails should cover, and the most at which all are still shown.
const [FILLED, FULLEST] = [0.25, 0.45];
// Below this share, even a crowd has room to step aside.
const SPARSE = 0.03;
const MAX_SPREAD = 400;
// How far a label may stand from its dot, if all can be shown and if not.
const [LONG_LINE, SHORT_LINE] = [180, 40];
const PADDING = 4;
// Between selected thumbnails, the dots of the others must show.
const SELECTED_SPACING = 1.15;
const DOT_ROOM = 7;
// So many true places under one thumbnail are a heap, which stays uncovered so that it shows as a cluster of dots.
const HEAP = 5;

/** @typedef {import("./board.js").Box} Box */
/** @typedef {import("./thumbnail_map.js").Point} Point */
/** @typedef {{zoom: number, boxes: Map<Point, Box>}} Level In pixels of the whole map at that zoom. */

/**
 * Where each thumbnail or label goes, so that none covers another. All get a place if they fit, and otherwise a selection.
 *
 * Places are found for the whole map at fixed levels of zoom, so panning moves nothing. Each level starts from the one
 * before it, so what has appeared stays. Between levels, places spread faster than boxes grow, so they cannot meet.
 */
export class MapLayout {
  /** @type {Map<Point, {x: number, y: number}>} The true places, before any zoom. */
  homes;
  /** Pixels for one unit of the map. Both axes share it, since distances are what the map says. */
  scale;
  /** The height of the line on which a map with one dimension stands. */
  ground;
  #levels = [];
  #size;
  #shape;
  #obstacles;
  #side;
  #earlierMoves;

  /**
   * @param {Point[]} points
   * @param {{size: number[], shape: number, obstacles: Box[], extent: number[][]}} frame `shape` is a thumbnail's width over its height.
   * @param {MapLayout} [earlier] A refreshed map keeps its selection and its arrangement as far as it can.
   */
  constructor(points, { size, shape, obstacles, extent }, earlier) {
    [this.#size, this.#shape, this.#obstacles] = [size, shape, obstacles];
    const [[left, right], [bottom, top]] = extent;
    const spans = [right - left || 1e-9, top - bottom || 1e-9];
    const fit = (margin) => Math.max(0, d3.min(size, (length, axis) => (length - 2 * margin) / spans[axis]));
    // Thumbnails can spill over the edge of the points, into the rest of the frame.
    const [across, up] = size.map((length, axis) => Math.min(length, fit(0) * spans[axis] + d3.min(size) / 2));
    const roomy = Math.sqrt((FILLED * across * up) / points.length);
    const canAllFit = points.length <= MAX_SPREAD && points.length * SMALLEST_SIDE ** 2 <= FULLEST * size[0] * size[1];
    const side = canAllFit ? Math.min(LARGEST_SIDE, roomy) : Math.min(SELECTED_SIDE, d3.min(size) / 13);
    this.#side = Math.max(SMALLEST_SIDE, side);
    this.scale = fit(Math.min(d3.min(size) / 5, 0.8 * this.#side + 16));
    this.#earlierMoves = earlier?.#listMoves() ?? new Map();
    // A scrambled order gives an even selection, whatever the order of the items.
    const ordered = d3.sort(points, ({ id }) => !this.#earlierMoves.has(id), ({ id }) => Math.imul(id + 1, 0x9e3779b1));
    const locate = ({ x, y }) => ({
      x: size[0] / 2 + this.scale * (x - (left + right) / 2),
      y: size[1] / 2 - this.scale * (y - (bottom + top) / 2),
    });
    this.homes = new Map(ordered.map((point) => [point, locate(point)]));
    this.ground = locate({ x: 0, y: 0 }).y;
  }

  /** The width and height of a point's thumbnail or label. @param {Point} point */
  measure({ label }, zoom) {
    if (label) return measureLabel(label, Math.min(LARGEST_FONT, SMALLEST_FONT * zoom ** 0.15));
    const side = Math.min(LARGEST_ZOOMED_SIDE / Math.sqrt(Math.max(this.#shape, 1 / this.#shape)), this.#side * zoom ** GROWTH);
    return [side * Math.sqrt(this.#shape), side / Math.sqrt(this.#shape)];
  }

  /** @param {Point[]} pinned Those that must be shown, at the cost of others. @returns {Level} */
  arrange(zoom, pinned) {
    const number = Math.max(0, Math.floor(LEVELS_PER_DOUBLING * Math.log2(zoom) + 1e-6));
    while (this.#levels.length <= number) this.#levels.push(this.#makeLevel(2 ** (this.#levels.length / LEVELS_PER_DOUBLING)));
    const level = this.#levels[number];
    const hidden = pinned.filter((point) => !level.boxes.has(point));
    if (!hidden.length) return level;
    const [board, boxes] = [this.#makeBoard(level.zoom), new Map(level.boxes)];
    for (const point of pinned) board.add(boxes.get(point) ?? { ...this.#makeBox(point, level.zoom), w: DOT_ROOM, h: DOT_ROOM });
    for (const point of hidden) {
      const box = board.findRoom(this.#makeBox(point, level.zoom), Infinity);
      if (!box) continue;
      for (const [other, taken] of boxes) if (doOverlap(box, taken)) boxes.delete(other);
      board.add(box);
      boxes.set(point, box);
    }
    return { zoom: level.zoom, boxes };
  }

  #listMoves() {
    const moves = [...(this.#levels[0]?.boxes ?? [])].map(([point, { x, y }]) => {
      const home = this.homes.get(point);
      return [point.id, [x - home.x, y - home.y]];
    });
    return new Map(moves);
  }

  #makeBoard(zoom) {
    const board = new Board(zoom * this.#size[0], zoom * this.#size[1]);
    // Once the map can be moved, nothing is stuck under the buttons.
    if (zoom === 1) this.#obstacles.forEach((box) => board.add(box));
    return board;
  }

  /** At the point's true place. */
  #makeBox(point, zoom, spacing = 1) {
    const [{ x, y }, [w, h]] = [this.homes.get(point), this.measure(point, zoom)];
    const padding = point.label ? PADDING / 2 : PADDING;
    return { x: zoom * x, y: zoom * y, w: spacing * w + padding, h: spacing * h + padding };
  }

  #makeLevel(zoom) {
    const points = [...this.homes.keys()];
    const covered = d3.sum(points, (point) => this.measure(point, zoom).reduce((w, h) => w * h));
    const filled = covered / (this.#size[0] * this.#size[1] * zoom ** 2);
    const isRoomy = filled <= FULLEST;
    const isSpread = points.length <= MAX_SPREAD && (isRoomy || points.every(({ label }) => label));
    const boxes = isSpread ? this.#spread(points, zoom, isRoomy ? LONG_LINE : SHORT_LINE) : this.#select(points, zoom, filled < SPARSE);
    return { zoom, boxes };
  }

  /** Where the point was a level before, or else before the refresh. */
  #recall(point, zoom) {
    const [box, previous] = [this.#makeBox(point, zoom), this.#levels.at(-1)];
    const [dx, dy] = (!previous && this.#earlierMoves.get(point.id)) || [0, 0];
    const { x, y } = previous?.boxes.get(point) ?? {};
    if (x === undefined) return { ...box, x: box.x + dx, y: box.y + dy };
    return { ...box, x: (x * zoom) / previous.zoom, y: (y * zoom) / previous.zoom };
  }

  #spread(points, zoom, longestLine) {
    const board = this.#makeBoard(zoom);
    const [labelled, pictured] = [points.filter(({ label }) => label), points.filter(({ label }) => !label)];
    const homes = pictured.map((point) => this.#makeBox(point, zoom));
    const heaped = homes.filter((home) => d3.sum(homes, ({ x, y }) => doOverlap(home, { x, y, w: 0, h: 0 })) >= HEAP);
    for (const { x, y } of [...heaped, ...labelled.map((point) => this.#makeBox(point, zoom))]) board.add({ x, y, w: DOT_ROOM, h: DOT_ROOM });
    const wishes = pictured.map((point) => this.#recall(point, zoom));
    pushApart(wishes, homes, board);
    const boxes = new Map();
    const put = makePlacer(board, boxes);
    pictured.forEach((point, number) => put(point, board.findRoom(wishes[number], Infinity)));
    const placed = [...boxes.keys()];
    const places = [...boxes.values()];
    swapPlaces(places, placed.map((point) => this.#makeBox(point, zoom)));
    placed.forEach((point, number) => boxes.set(point, places[number]));
    // Labels that were shown keep their room while the others look for some.
    for (const point of labelled.filter((one) => this.#levels.at(-1)?.boxes.has(one))) put(point, this.#recall(point, zoom));
    for (const point of points) {
      const [home, box] = [this.#makeBox(point, zoom), boxes.get(point)];
      if (box) board.remove(box);
      const reach = box ? Math.hypot(box.x - home.x, box.y - home.y) : longestLine;
      put(point, board.findRoom(home, reach) ?? box);
    }
    return boxes;
  }

  #select(points, zoom, isSparse) {
    const [board, boxes] = [this.#makeBoard(zoom), new Map()];
    const spacing = isSparse ? 1 : SELECTED_SPACING;
    const put = makePlacer(board, boxes);
    const findHome = (point) => {
      const box = this.#makeBox(point, zoom, point.label ? 1 : spacing);
      // A label stands over its dot.
      return point.label ? { ...box, y: box.y - (box.h + DOT_ROOM) / 2 } : box;
    };
    for (const point of this.#levels.at(-1)?.boxes.keys() ?? []) {
      const [home, recalled] = [findHome(point), this.#recall(point, zoom)];
      put(point, { ...home, x: recalled.x, y: recalled.y });
    }
    for (const point of points) {
      const [home, box] = [findHome(point), boxes.get(point)];
      if (box && Math.hypot(box.x - home.x, box.y - home.y) < 0.01) continue;
      if (box) board.remove(box);
      put(point, board.findRoom(home, isSparse ? 2 * home.h : 0) ?? box);
    }
    return boxes;
  }
}

/** Gives a point its box, if one was found. */
function makePlacer(board, boxes) {
  return (point, box) => {
    if (!box) return;
    board.add(box);
    boxes.set(point, box);
  };
}
