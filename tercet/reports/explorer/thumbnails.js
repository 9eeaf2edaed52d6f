// Shrinking thousands of images in every frame is what makes a map slow, so each is kept in smaller copies too.
const SIDES = [24, 48, 96];
const PARALLEL_LOADS = 12;
const LOADS_PER_DRAW = 50;

/** @type {Map<string, (HTMLCanvasElement | HTMLImageElement)[]>} */
const copies = new Map();
const listeners = new Set();
const waiting = [];
let nLoading = 0;

/** @param {string[]} urls @param {() => void} onLoad */
export function loadThumbnails(urls, onLoad) {
  listeners.add(onLoad);
  for (const url of urls.filter((url) => !copies.has(url))) {
    copies.set(url, []);
    waiting.push(url);
  }
  // Browsers drop requests when thousands are made at once.
  while (nLoading < PARALLEL_LOADS && waiting.length) loadWaiting();
}

/** Draw a thumbnail within a square, and return the box that it fills. */
export function drawThumbnail(context, url, x, y, side) {
  const sized = copies.get(url);
  const image = sized.find(({ width, height }) => Math.max(width, height) >= side * devicePixelRatio) ?? sized.at(-1);
  const scale = image ? side / Math.max(image.width, image.height) : 0;
  const [width, height] = image ? [scale * image.width, scale * image.height] : [side, side];
  const box = [x - width / 2, y - height / 2, width, height];
  if (image) context.drawImage(image, ...box);
  return box;
}

async function loadWaiting() {
  nLoading++;
  while (waiting.length) {
    const url = waiting.shift();
    const image = Object.assign(new Image(), { src: url });
    const isLoaded = await new Promise((resolve) => Object.assign(image, { onload: () => resolve(true), onerror: () => resolve(false) }));
    if (isLoaded) copies.set(url, [...SIDES.map((side) => shrink(image, side)), image]);
    if (waiting.length % LOADS_PER_DRAW === 0) listeners.forEach((listener) => listener());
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
