import { config } from "../config.js";

const RATE = 44_100;
const [GAP, TONE, FADE] = [0.25, 0.45, 0.03];
const HEADER_BYTES = 44;

/** A WAV file of tones at about the loudness of the study's clips. Web Audio would obey a phone's mute switch, which clips do not. */
export function makeTones(hertz, count) {
  const amplitude = 32_767 * Math.min(0.89, 10 ** (config.loudness / 20));
  const samples = Int16Array.from({ length: RATE * count * (GAP + TONE) }, (_, index) => {
    const time = ((index / RATE) % (GAP + TONE)) - GAP;
    return amplitude * Math.max(0, Math.min(1, time / FADE, (TONE - time) / FADE)) * Math.sin(2 * Math.PI * hertz * time);
  });
  const words = (...values) => Uint32Array.from(values);
  // Linear PCM in one channel, with two bytes or 16 bits for a sample.
  const format = [words(16), Uint16Array.of(1, 1), words(RATE, 2 * RATE), Uint16Array.of(2, 16)];
  const parts = ["RIFF", words(HEADER_BYTES - 8 + samples.byteLength), "WAVEfmt ", ...format, "data", words(samples.byteLength), samples];
  return new Blob(parts, { type: "audio/wav" });
}
