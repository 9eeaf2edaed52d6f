import { canPlay, download, openClip } from "../playing/clips.js";
import { makeTones } from "../playing/tones.js";

export { nHeld } from "../playing/clips.js";
export { Players as Playback } from "../playing/players.js";
export const isUnsupported = !canPlay("audio/mpeg");

/** A practice item is a pitch. */
export async function load({ url, hertz }, { suffix, signal }) {
  return openClip(new Audio(), hertz ? makeTones(hertz, 1) : await download(url + suffix, signal), signal);
}
