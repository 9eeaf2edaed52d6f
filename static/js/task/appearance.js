import { byId, config, say, setText } from "./config.js";

const { background, max_item_size: largest, lossless, min_screen_width: leastWidth } = config.presentation;
/** Above this luminance, black has more contrast than white. */
const MIDDLE_LUMINANCE = 0.179;

export const isTooNarrow = () => window.innerWidth < (leastWidth ?? 0);

/** Apply the study's settings to the trials. @param {() => void} onResize */
export function setAppearance(onResize) {
  const { style, classList } = byId("trial");
  classList.toggle("has-background", Boolean(background));
  classList.toggle("is-lossless", lossless);
  classList.toggle("is-wide", lossless || Boolean(largest));
  if (largest) style.setProperty("--largest", `${largest}px`);
  if (background) {
    style.setProperty("--ground", background);
    style.setProperty("--ink", measureLuminance(background) > MIDDLE_LUMINANCE ? "#000" : "#fff");
  }
  const measure = () => {
    style.setProperty("--pixel", `${1 / devicePixelRatio}px`);
    for (const notice of document.querySelectorAll("[data-too-narrow]")) {
      notice.hidden = !isTooNarrow();
      setText(notice, say("screen_too_narrow", { n: window.innerWidth }));
    }
  };
  measure();
  window.addEventListener("resize", () => {
    measure();
    if (leastWidth) onResize();
  });
}

/** Of #rrggbb, as WCAG defines it. */
function measureLuminance(colour) {
  const linear = colour.match(/\w\w/g).map((hex) => parseInt(hex, 16) / 255).map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
  return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2];
}
