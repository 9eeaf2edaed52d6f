/* global d3 */
import { drawTick } from "../../explorer/labels.js";
import { drawThumbnail, loadThumbnails } from "../../explorer/thumbnails.js";
import { ZoomCanvas } from "../../explorer/zoom_canvas.js";
import { showItem } from "../viewer.js";

const UNKNOWN = 255;
const MAX_HUNDREDTHS = 65_535;
const THUMBNAIL_MARGIN = 44;
const LABEL_SHARE = 0.2;
const TREE_SHARE = 0.13;
const SMALLEST_THUMBNAIL = 18;
const [SMALLEST_LABEL, LARGEST_LABEL] = [11, 14];

/** @param {HTMLElement} root */
export async function showHeatmap(root) {
  const status = root.querySelector("[role=status]");
  const reply = await fetch(root.dataset.heatmapUrl).catch(() => undefined);
  if (!reply?.ok) return void (status.textContent = "The distances could not be loaded. Reload the page to try again.");
  const { items, largest, branches, ...encoded } = await reply.json();
  status.remove();
  const shades = decode(encoded.shades);
  const pairs = new DataView(decode(encoded.hundredths).buffer);
  const cells = paintCells(shades, items.length);
  const canvas = new ZoomCanvas(root, draw);
  const redraw = () => canvas.requestDraw();
  const hasLabels = items.some(({ caption }) => caption);
  const highest = d3.max(branches, ([, [distance]]) => distance) || 1;

  function measure() {
    const { x, y, k } = canvas.transform;
    const margin = hasLabels ? LABEL_SHARE * canvas.size[0] : THUMBNAIL_MARGIN;
    const side = (1 - TREE_SHARE) * canvas.size[0] - margin;
    const step = (k * side) / items.length;
    // Where cells are too small for a mark each, every few items get one.
    const stride = Math.ceil((hasLabels ? SMALLEST_LABEL : SMALLEST_THUMBNAIL) / step);
    const marked = d3.range(Math.floor(stride / 2), items.length, stride);
    return { margin, side, left: x + k * margin, top: y + k * margin, step, stride, marked };
  }

  function draw(context) {
    const { margin, side, left, top, step, stride, marked } = measure();
    context.imageSmoothingEnabled = step < 1;
    context.drawImage(cells, left, top, step * items.length, step * items.length);
    context.imageSmoothingEnabled = true;
    const width = canvas.size[0] - margin - side;
    context.clearRect(margin + side, 0, width, canvas.size[1]);
    context.beginPath();
    branches.forEach(d3.line(([distance]) => margin + side + 2 + ((width - 4) * distance) / highest, ([, row]) => top + (row + 0.5) * step).context(context));
    Object.assign(context, { strokeStyle: getComputedStyle(root).color, lineWidth: Math.min(1, 0.2 + step / 4) }).stroke();
    context.clearRect(0, 0, canvas.size[0], margin);
    context.clearRect(0, 0, margin, canvas.size[1]);
    const size = Math.min(THUMBNAIL_MARGIN - 4, stride * step - 1);

    function mark({ caption, thumbnail_url: url }, at, isAbove) {
      const locate = (gap) => (isAbove ? [at, margin - gap] : [margin - gap, at]);
      if (!caption) {
        // Of thousands of items, only a few dozen have a mark.
        loadThumbnails([url], redraw);
        return drawThumbnail(context, url, ...locate(2 + size / 2), size);
      }
      context.save();
      context.translate(...locate(4));
      context.rotate(isAbove ? Math.PI / 2 : 0);
      drawTick(context, caption, margin - 6, Math.min(LARGEST_LABEL, size, margin / 6));
      context.restore();
    }

    for (const index of marked) {
      const [across, down] = [left, top].map((start) => start + (index + 0.5) * step);
      if (across > margin && across < margin + side) mark(items[index], across, true);
      if (down > margin && down < canvas.size[1]) mark(items[index], down, false);
    }
  }

  /** The column and the row under the pointer. In a margin, one of them is -1. */
  function findCell(event) {
    const [[x, y], { margin, side, left, top, step }] = [d3.pointer(event), measure()];
    return x > margin + side ? [-1, -1] : [[x, left], [y, top]].map(([at, start]) => (at < margin ? -1 : Math.floor((at - start) / step)));
  }

  function showMarkedItem(event) {
    const [first, second] = d3.extent(findCell(event));
    if (first < 0 && items[second]) showItem(items[d3.least(measure().marked, (index) => Math.abs(index - second))].thumbnail_url);
  }

  function describeCell(event) {
    const [column, row] = findCell(event);
    if (!items[column] || !items[row]) return;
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
  canvas.selection.on("pointermove pointerdown", describeCell).on("click", showMarkedItem);
  root.querySelector("[data-largest]").textContent = `${largest.toFixed(2)} or more: unlike`;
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
