// A normal distribution in the plane has 95% of its mass within this many deviations.
const REGION_RADIUS = 2.448;
// And on a line.
const INTERVAL_RADIUS = 1.96;
const LARGEST_PACKED = 32767;

/** @typedef {{scales: number[], triangles: string}} PackedRegions As tercet/reports/packing.py writes them. */
/** @typedef {{major: number, minor: number, angle: number}} Ellipse In the map's units, and radians anticlockwise. */

/** An item's 95% region in two axes, or its interval if the map has one. @param {PackedRegions} regions @returns {Ellipse} */
export function measureRegion({ scales, triangles }, index, nAxes, [x, y]) {
  const packed = atob(triangles);
  const read = (row, column) => {
    if (column > row) return read(column, row);
    const at = index * nAxes * (nAxes + 1) + row * (row + 1) + 2 * column;
    const bytes = Uint8Array.of(packed.charCodeAt(at), packed.charCodeAt(at + 1));
    return (scales[index] * new DataView(bytes.buffer).getInt16(0, true)) / LARGEST_PACKED;
  };
  if (nAxes === 1) return { major: INTERVAL_RADIUS * Math.sqrt(read(0, 0)), minor: 0, angle: 0 };
  const [xx, xy, yy] = [read(x, x), read(x, y), read(y, y)];
  const middle = (xx + yy) / 2;
  const spread = Math.hypot((xx - yy) / 2, xy);
  const [major, minor] = [middle + spread, middle - spread].map((variance) => REGION_RADIUS * Math.sqrt(Math.max(0, variance)));
  return { major, minor, angle: Math.atan2(2 * xy, xx - yy) / 2 };
}

/** With a rim, since it lies over items of any colour. @param {Ellipse} region */
export function drawRegion(context, { x, y }, { major, minor, angle }, scale, { ink, paper }) {
  context.beginPath();
  context.ellipse(x, y, scale * major, scale * minor, -angle, 0, 2 * Math.PI);
  Object.assign(context, { fillStyle: ink, globalAlpha: 0.08 }).fill();
  Object.assign(context, { strokeStyle: paper, lineWidth: 3.5, globalAlpha: 1 }).stroke();
  // An interval is a flat ellipse, and must stand out from the line that it lies on.
  Object.assign(context, { strokeStyle: ink, lineWidth: minor ? 1.5 : 5 }).stroke();
}
