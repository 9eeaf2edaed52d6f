import { config } from "../config.js";
import { canPlay, download, openClip } from "../playing/clips.js";
import { Loops } from "../playing/loops.js";
import { Players } from "../playing/players.js";

const hasSound = config.presentation.uses_sound;

export { nHeld } from "../playing/clips.js";
export const isUnsupported = !canPlay('video/mp4; codecs="avc1.64001f"');
export const Playback = hasSound ? Players : Loops;

export async function load({ url }, { label, suffix, signal }) {
  const video = Object.assign(document.createElement("video"), { muted: !hasSound, playsInline: true, disablePictureInPicture: true, tabIndex: -1 });
  video.setAttribute("aria-label", label);
  return openClip(video, await download(url + suffix, signal), signal);
}
