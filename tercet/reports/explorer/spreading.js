// Moves thumbnails apart, each as little as the others allow. Both steps compare all pairs.

const N_ROUNDS = 60;
const PULL = 0.15;
const MAX_SWAP_ROUNDS = 6;

/** Push boxes apart while a fading pull holds each near its home. A little overlap may remain. */
export function pushApart(boxes, homes, { width, height }) {
  for (let round = 0; round < N_ROUNDS; round++) {
    const pull = PULL * Math.max(0, 1 - (2 * round) / N_ROUNDS);
    boxes.forEach((box, number) => {
      box.x += pull * (homes[number].x - box.x);
      box.y += pull * (homes[number].y - box.y);
      for (let other = 0; other < number; other++) separate(box, boxes[other]);
    });
    for (const box of boxes) {
      box.x = Math.max(box.w / 2, Math.min(width - box.w / 2, box.x));
      box.y = Math.max(box.h / 2, Math.min(height - box.h / 2, box.y));
    }
  }
}

function separate(one, other) {
  const dx = one.x - other.x;
  const dy = one.y - other.y;
  const across = (one.w + other.w) / 2 + 1 - Math.abs(dx);
  const down = (one.h + other.h) / 2 + 1 - Math.abs(dy);
  if (across <= 0 || down <= 0) return;
  const [axis, push] = across / one.w < down / one.h ? ["x", dx < 0 ? -across : across] : ["y", dy < 0 ? -down : down];
  one[axis] += push / 2;
  other[axis] -= push / 2;
}

/** Exchange the places of equal boxes wherever that brings them nearer their homes, which also uncrosses their lines. */
export function swapPlaces(boxes, homes) {
  const cost = (box, home) => (box.x - home.x) ** 2 + (box.y - home.y) ** 2;
  for (let round = 0, hasSwapped = true; hasSwapped && round < MAX_SWAP_ROUNDS; round++) {
    hasSwapped = false;
    for (let one = 0; one < boxes.length; one++) {
      for (let other = 0; other < one; other++) {
        const now = cost(boxes[one], homes[one]) + cost(boxes[other], homes[other]);
        if (cost(boxes[one], homes[other]) + cost(boxes[other], homes[one]) >= now - 1) continue;
        [boxes[one], boxes[other]] = [boxes[other], boxes[one]];
        hasSwapped = true;
      }
    }
  }
}
