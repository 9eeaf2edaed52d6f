const N_NEIGHBOURS = 6;
const N_LANES = 8;
const MAX_NAMES = 400;
const MAX_LETTERS = 30;
const LINE = 14;
const KEY_MOVES = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

const data = JSON.parse(document.getElementById("data").textContent);
const pictures = data.thumbnails.map((src) => Object.assign(new Image(), { src }));
await Promise.all(pictures.map((image) => image.complete || new Promise((resolve) => (image.onload = image.onerror = resolve))));

/** A map to zoom, move, search and colour. @param {HTMLElement} root */
function explore(root, { names, maps, thumbnails, predicted, colourings }) {
  root.append(document.getElementById("explorer").content.cloneNode(true));
  const canvas = root.querySelector("canvas");
  const field = (name) => root.querySelector(`[name="${name}"]`);
  const axes = maps[0][0].map((_, axis) => `x${axis + 1}`);
  let view = { zoom: 1, x: 0, y: 0 };
  let [picked, places, drag] = [[], [], null];

  function fill(name, titles, selectedIndex, isUseful) {
    field(name).append(...titles.map((title) => new Option(title)));
    field(name).selectedIndex = selectedIndex;
    field(name).parentElement.hidden = !isUseful;
    field(name).addEventListener("change", () => pick(picked[0]));
  }

  /** With one dimension, the heights only keep the items apart. */
  function project() {
    const points = maps[field("map").selectedIndex];
    if (axes.length > 1) return points.map((point) => ["x", "y"].map((name) => point[field(name).selectedIndex]));
    const flat = points.map(([x]) => [x, 0]);
    [...flat].sort((a, b) => a[0] - b[0]).forEach((point, rank) => (point[1] = (rank % N_LANES) / N_LANES));
    return flat;
  }

  function draw() {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    const points = project();
    const [[left, right], [bottom, top]] = [0, 1].map((axis) => [Math.min, Math.max].map((end) => points.map((point) => point[axis]).reduce((a, b) => end(a, b))));
    const side = Math.max(10, Math.min(64, 0.5 * Math.sqrt((width * height) / names.length)));
    const scale = view.zoom * Math.min((width - side - 40) / (right - left || 1e-9), (height - side - 40) / (top - bottom || 1e-9));
    places = points.map(([x, y]) => [width / 2 + view.x + scale * (x - (left + right) / 2), height / 2 + view.y - scale * (y - (bottom + top) / 2)]);
    const visible = [...names.keys()].filter((index) => places[index].every((at, axis) => at > -side && at < [width, height][axis] + side));
    const colouring = colourings[field("colour").selectedIndex - 1]?.[1];
    Object.assign(context, { font: "12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
    for (const index of [...visible.filter((index) => !picked.includes(index)), ...[...picked].reverse()]) {
      const [[x, y], picture] = [places[index], pictures[thumbnails[index]]];
      const colour = index === picked[0] ? "#d55e00" : colouring?.colours[index];
      context.globalAlpha = picked.length && !picked.includes(index) ? 0.25 : 1;
      context.fillStyle = context.strokeStyle = colour ?? "#2450b8";
      if (picture) {
        const ratio = Math.min(140, side * Math.sqrt(view.zoom)) / Math.max(picture.width, picture.height);
        const box = [x - (ratio * picture.width) / 2, y - (ratio * picture.height) / 2, ratio * picture.width, ratio * picture.height];
        context.drawImage(picture, ...box);
        context.lineWidth = 3;
        context.setLineDash(predicted[index] ? [4, 3] : []);
        if (colour || predicted[index]) context.strokeRect(...box);
        context.fillText(colouring?.symbols[index] ?? "", box[0] - 5, box[1] - 5);
        continue;
      }
      context.fillText(predicted[index] ? "○" : (colouring?.symbols[index] ?? "●"), x, y);
    }
    const isPlain = (index) => !pictures[thumbnails[index]];
    drawNames(context, [...new Set([...picked, ...(visible.length <= MAX_NAMES ? visible : [])])].filter(isPlain));
    const entries = (colouring?.legend ?? []).map(([label, colour], number) => {
      const [entry, symbol] = ["li", "span"].map((tag) => document.createElement(tag));
      Object.assign(symbol, { textContent: colouring.legend_symbols[number] ?? "■", ariaHidden: "true" }).style.color = colour;
      entry.append(symbol, ` ${label}`);
      return entry;
    });
    root.querySelector(".legend").replaceChildren(...entries);
  }

  /** Each goes beside its point, where it covers no other name or point. One that finds no room appears on zooming in. */
  function drawNames(context, indices) {
    const taken = indices.map((index) => [...places[index], 6, 6]);
    const isFree = ([x, y, width, height]) =>
      x >= width / 2 && x <= canvas.clientWidth - width / 2 && !taken.some(([x2, y2, w2, h2]) => Math.abs(x - x2) < (width + w2) / 2 && Math.abs(y - y2) < (height + h2) / 2);
    for (const index of indices) {
      const [letters, [x, y]] = [[...names[index]], places[index]];
      const text = letters.length > MAX_LETTERS ? `${letters.slice(0, MAX_LETTERS - 1).join("")}…` : names[index];
      const width = context.measureText(text).width + 4;
      const centres = [[x, y - 12], [x, y + 12], [x + 6 + width / 2, y], [x - 6 - width / 2, y]];
      const box = centres.map((centre) => [...centre, width, LINE]).find(isFree);
      if (!box) continue;
      taken.push(box);
      Object.assign(context, { fillStyle: "#1d2330", globalAlpha: picked.length && !picked.includes(index) ? 0.25 : 1 });
      // The isolate gives the text its own direction.
      context.fillText(`\u2068${text}\u2069`, box[0], box[1]);
    }
  }

  /** Light up an item and its neighbours in all dimensions. */
  function pick(index = -1) {
    const points = maps[field("map").selectedIndex];
    const gaps = index < 0 ? [] : points.map((point, other) => [other === index ? -1 : Math.hypot(...point.map((value, axis) => value - points[index][axis])), other]);
    picked = gaps.sort((a, b) => a[0] - b[0]).slice(0, N_NEIGHBOURS + 1).map(([, other]) => other);
    const idle = `Click an item for its neighbours, and drag to move the map.${axes.length > 1 ? "" : " Only left to right counts."}`;
    const remark = predicted[index] ? ", whose place is predicted from its features" : "";
    const nearest = picked.slice(1).map((other) => names[other]).join(", ");
    root.querySelector("[role=status]").textContent = index < 0 ? idle : `Nearest to ${names[index]}${remark}: ${nearest}`;
    draw();
  }

  function findAt({ offsetX, offsetY }) {
    const gaps = places.map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
    const nearest = gaps.reduce((best, gap, index) => (gap < gaps[best] ? index : best), 0);
    return gaps[nearest] < 30 ? nearest : -1;
  }

  function move(x, y, factor = 1) {
    view = { zoom: view.zoom * factor, x: view.x * factor + x, y: view.y * factor + y };
    draw();
  }

  fill("map", maps.map((_, number) => `${number + 1}`), 0, maps.length > 1);
  fill("colour", ["Nothing", ...colourings.map(([column]) => column)], Math.min(1, colourings.length), colourings.length);
  ["x", "y"].forEach((name, axis) => fill(name, axes, Math.min(axis, axes.length - 1), axes.length > 2));
  field("find").addEventListener("input", ({ target }) => {
    const text = target.value.trim().toLowerCase();
    const exact = names.findIndex((name) => name.toLowerCase() === text);
    pick(exact < 0 && text ? names.findIndex((name) => name.toLowerCase().includes(text)) : exact);
  });
  for (const button of root.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      if (!button.value) view = { zoom: 1, x: 0, y: 0 };
      move(0, 0, Number(button.value || 1));
    });
  }
  canvas.addEventListener("pointerdown", ({ offsetX, offsetY }) => (drag = { offsetX, offsetY, length: 0 }));
  canvas.addEventListener("pointermove", (event) => {
    canvas.title = names[findAt(event)] ?? "";
    if (!drag || !event.buttons) return;
    const step = [event.offsetX - drag.offsetX, event.offsetY - drag.offsetY];
    drag = { offsetX: event.offsetX, offsetY: event.offsetY, length: drag.length + Math.hypot(...step) };
    move(...step);
  });
  canvas.addEventListener("click", (event) => drag?.length > 5 || pick(findAt(event)));
  canvas.addEventListener("keydown", (event) => {
    if (!KEY_MOVES[event.key]) return;
    event.preventDefault();
    move(...KEY_MOVES[event.key]);
  });
  new ResizeObserver(draw).observe(canvas);
  pick();
}

for (const root of document.querySelectorAll("[data-maps]")) explore(root, data.maps[root.dataset.maps]);
