/* global d3 */
// Shrinking hundreds of images in every frame is what makes a map slow, so each is kept in smaller copies too.
const SIDES = [40, 80];
const PARALLEL_LOADS = 12;
const N_SAMPLED = 12;
const WIDEST_SHAPE = 2;
// Behind a transparent image in either colour scheme, as annotators saw it.
const BACKING = "#e4e4e4";

/** @type {Map<string, ?(ImageBitmap | HTMLImageElement)[]>} Null while it loads, and empty if that failed. */
const copies = new Map();
const listeners = new Set();
const waiting = [];
let nLoading = 0;

/** The last to be asked for come first, since they are in view. @param {string[]} urls @param {() => void} onLoad */
export function loadThumbnails(urls, onLoad) {
  listeners.add(onLoad);
  for (const url of urls.filter((url) => !copies.has(url))) {
    copies.set(url, null);
    waiting.push(url);
  }
  // Browsers drop requests when thousands are made at once.
  while (nLoading < PARALLEL_LOADS && waiting.length) loadWaiting();
}

/** The typical width over height, or null until enough have loaded. @param {string[]} urls @param {() => void} onLoad */
export function measureShape(urls, onLoad) {
  const sample = urls.slice(0, N_SAMPLED);
  loadThumbnails(sample, onLoad);
  if (!sample.every((url) => copies.get(url))) return null;
  const shape = d3.median(sample.flatMap((url) => copies.get(url).slice(-1)), ({ width, height }) => width / height) ?? 1;
  return Math.max(1 / WIDEST_SHAPE, Math.min(WIDEST_SHAPE, shape));
}

/** Draw a thumbnail within a box around this centre, and return the box that it fills. */
export function drawThumbnail(context, url, x, y, width, height = width) {
  const sized = copies.get(url) ?? [];
  const fit = (image) => Math.min(width / image.width, height / image.height);
  const image = sized.find((copy) => fit(copy) * devicePixelRatio <= 1) ?? sized.at(-1);
  const [w, h] = image ? [fit(image) * image.width, fit(image) * image.height] : [width, height];
  Object.assign(context, { fillStyle: BACKING }).fillRect(x - w / 2, y - h / 2, w, h);
  if (image) context.drawImage(image, x - w / 2, y - h / 2, w, h);
  return { x, y, w, h };
}

async function loadWaiting() {
  nLoading++;
  while (waiting.length) {
    const url = waiting.pop();
    const image = Object.assign(new Image(), { src: url });
    const isLoaded = await new Promise((resolve) => Object.assign(image, { onload: () => resolve(true), onerror: () => resolve(false) }));
    copies.set(url, isLoaded ? [...SIDES.map((side) => shrink(image, side)), image] : []);
    listeners.forEach((listener) => listener());
  }
  nLoading--;
}

function shrink(image, side) {
  const scale = side / Math.max(image.width, image.height);
  const [width, height] = [image.width, image.height].map((length) => Math.max(1, Math.round(scale * length)));
  const canvas = new OffscreenCanvas(width, height);
  Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" }).drawImage(image, 0, 0, width, height);
  return canvas.transferToImageBitmap();
}
