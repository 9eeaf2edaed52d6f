import { byId, say } from "../config.js";
import { makeTones } from "./tones.js";

const HERTZ = 440;

/** Someone who can count a few tones has their sound on. @param {() => void} onPass */
export function watchVolumeCheck(onPass) {
  const [sound, options, notice] = [new Audio(), byId("volume-options"), byId("volume-error")];
  const complain = (key) => Object.assign(notice, { hidden: false, textContent: say(key) });
  let count;

  function draw() {
    count = 2 + Math.floor(3 * Math.random());
    URL.revokeObjectURL(sound.src);
    sound.src = URL.createObjectURL(makeTones(HERTZ, count));
    options.disabled = true;
  }

  byId("volume-play").addEventListener("click", () => {
    notice.hidden = true;
    if (sound.error) sound.load();
    else sound.currentTime = 0;
    sound.play().catch(({ name }) => name !== "AbortError" && complain("volume_failed"));
  });
  // Firefox also ends a sound that it has no device for.
  sound.addEventListener("ended", () => (options.disabled = Boolean(sound.error)));
  sound.addEventListener("error", () => complain("volume_failed"));
  options.addEventListener("click", ({ target }) => {
    if (!target.value || options.disabled) return;
    const isRight = Number(target.value) === count;
    draw();
    if (isRight) return onPass();
    complain("volume_wrong");
    byId("volume-play").focus();
  });
  draw();
}
