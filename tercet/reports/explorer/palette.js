/* global d3 */
const TOKENS = ["ink", "quiet", "line", "paper", "accent"];
// In CIELAB, from 0 to 100.
const [MIDDLE_LIGHTNESS, LEAST_LIGHTNESS_ON_DARK] = [55, 38];

/** @typedef {{ink: string, quiet: string, line: string, paper: string, accent: string, isDark: boolean}} Palette */

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
let knownPalette = null;
darkScheme.addEventListener("change", () => (knownPalette = null));

/** The page's colour tokens, which a canvas cannot use by name. @returns {Palette} */
export function readPalette() {
  if (knownPalette) return knownPalette;
  // A token's own text may be light-dark(...), which only an element resolves.
  const probe = document.body.appendChild(document.createElement("i"));
  const resolve = (token) => {
    probe.style.color = `var(--${token})`;
    return [token, getComputedStyle(probe).color];
  };
  const colours = Object.fromEntries(TOKENS.map(resolve));
  probe.remove();
  knownPalette = { ...colours, isDark: d3.lab(colours.paper).l < MIDDLE_LIGHTNESS };
  return knownPalette;
}

/** @param {() => void} listener */
export function onSchemeChange(listener) {
  darkScheme.addEventListener("change", listener);
}

/** Labels' colours are chosen for white paper. On a dark page, the dark ones are lightened, and keep their hue and order. */
export function adaptColour(colour) {
  const { ink, isDark } = readPalette();
  if (!isDark) return colour;
  const { l, a, b } = d3.lab(colour);
  if (l >= MIDDLE_LIGHTNESS) return colour;
  if (l === 0) return ink;
  return d3.lab(LEAST_LIGHTNESS_ON_DARK + l * (1 - LEAST_LIGHTNESS_ON_DARK / MIDDLE_LIGHTNESS), a, b).formatHex();
}
