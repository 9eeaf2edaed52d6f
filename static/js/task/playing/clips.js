/** A clip is played from memory, so that the network cannot stall it halfway. */

/** The trial on screen and the next. */
export const nHeld = 2;
/** Safari on a phone decodes nothing before a press. */
const DECODING_MS = 1_000;

export const canPlay = (type) => Boolean(document.createElement("video").canPlayType(type));

export async function download(url, signal) {
  const response = await fetch(url, { signal });
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  return response.blob();
}

/** @param {HTMLMediaElement} clip @param {Blob} content @param {AbortSignal} signal Frees its memory and its decoder. */
export function openClip(clip, content, signal) {
  return new Promise((resolve, reject) => {
    if (signal.aborted) return reject(signal.reason);
    Object.assign(clip, { preload: "auto", src: URL.createObjectURL(content), onloadeddata: () => resolve(clip), onerror: reject });
    clip.load();
    setTimeout(resolve, DECODING_MS, clip);
    signal.addEventListener("abort", () => {
      URL.revokeObjectURL(clip.src);
      clip.removeAttribute("src");
      clip.load();
    });
  });
}
