/* global d3 */
import { drawThumbnail, loadThumbnails } from "./thumbnails.js";
import { ZoomCanvas } from "./zoom_canvas.js";

const UNKNOWN = 255;
const MAX_HUNDREDTHS = 65_535;
const MARGIN = 44;
const TREE_SHARE = 0.13;
const SMALLEST_THUMBNAIL = 18;

/** @param {HTMLElement} root */
export async function showHeatmap(root) {
  const { items, largest, branches, ...encoded } = await (await fetch(root.dataset.heatmapUrl)).json();
  const shades = decode(encoded.shades);
  const pairs = new DataView(decode(encoded.hundredths).buffer);
  const cells = paintCells(shades, items.length);
  const canvas = new ZoomCanvas(root, draw);
  const measureSide = () => (1 - TREE_SHARE) * canvas.size[0] - MARGIN;
  const highest = d3.max(branches, ([, [distance]]) => distance) || 1;

  function draw(context) {
    const { x, y, k } = canvas.transform;
    const side = measureSide();
    const [left, top, step] = [x + k * MARGIN, y + k * MARGIN, (k * side) / items.length];
    context.imageSmoothingEnabled = step < 1;
    context.drawImage(cells, left, top, k * side, k * side);
    context.imageSmoothingEnabled = true;
    const width = canvas.size[0] - MARGIN - side;
    context.clearRect(MARGIN + side, 0, width, canvas.size[1]);
    context.beginPath();
    branches.forEach(d3.line(([distance]) => MARGIN + side + 2 + ((width - 4) * distance) / highest, ([, row]) => top + (row + 0.5) * step).context(context));
    Object.assign(context, { strokeStyle: "#1d2330", lineWidth: Math.min(1, 0.2 + step / 4) }).stroke();
    context.clearRect(0, 0, canvas.size[0], MARGIN);
    context.clearRect(0, 0, MARGIN, canvas.size[1]);
    // Where cells are too small for a thumbnail each, every few items get one.
    const stride = Math.ceil(SMALLEST_THUMBNAIL / step);
    const size = Math.min(MARGIN - 4, stride * step - 1);
    for (let index = Math.floor(stride / 2); index < items.length; index += stride) {
      const [across, down] = [left, top].map((start) => start + (index + 0.5) * step);
      if (across > MARGIN && across < MARGIN + side) drawThumbnail(context, items[index].thumbnail_url, across, MARGIN - 2 - size / 2, size);
      if (down > MARGIN) drawThumbnail(context, items[index].thumbnail_url, MARGIN - 2 - size / 2, down, size);
    }
  }

  function describeCell(event) {
    const [column, row] = canvas.transform.invert(d3.pointer(event)).map((at) => Math.floor(((at - MARGIN) / measureSide()) * items.length));
    if (!items[column] || !items[row] || d3.pointer(event)[0] > MARGIN + measureSide()) return;
    const shade = shades[row * items.length + column];
    const [low, high] = d3.extent([row, column]);
    const hundredths = low === high ? 0 : pairs.getUint16(2 * ((high * (high - 1)) / 2 + low), true);
    const distance = (hundredths / 100).toFixed(2) + (hundredths === MAX_HUNDREDTHS ? " or more" : "");
    const pair = d3.select(root.querySelector("[data-pair]")).html("");
    for (const { name, thumbnail_url: url } of [items[row], items[column]]) {
      pair.append("figure").call((figure) => figure.append("img").attr("src", url).attr("alt", "")).append("figcaption").text(name);
    }
    pair.append("p").text(shade === UNKNOWN ? "Their distance is unknown." : `Distance ${distance}; the mean is 1.`);
  }

  canvas.zoom.scaleExtent([1, Math.max(2, items.length / 8)]);
  canvas.selection.on("pointermove pointerdown", describeCell);
  root.querySelector("[data-largest]").textContent = `${largest.toFixed(2)} or more: unlike`;
  loadThumbnails(items.map((item) => item.thumbnail_url), () => canvas.requestDraw());
  root.dataset.shown = "";
}

const decode = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

function paintCells(shades, size) {
  const palette = d3.range(UNKNOWN + 1).map((shade) => d3.rgb(shade === UNKNOWN ? "#d0d0d0" : d3.interpolateViridis(shade / (UNKNOWN - 1))));
  const colours = new Uint32Array(Uint8Array.from(palette.flatMap(({ r, g, b }) => [r, g, b, 255])).buffer);
  const pixels = new Uint8ClampedArray(Uint32Array.from(shades, (shade) => colours[shade]).buffer);
  const canvas = new OffscreenCanvas(size, size);
  canvas.getContext("2d").putImageData(new ImageData(pixels, size), 0, 0);
  return canvas;
}
