// A colour for every kernel: a hue for each family, and a lightness for each of its members. Red is kept for waits.

const FIRST_HUES = [258, 85, 150, 305, 195, 55, 345, 120, 228, 280];
const LIGHTNESSES = [0.7, 0.78, 0.64, 0.74, 0.67, 0.81];
const LIGHTEST = 0.84; // still seen on white
const YELLOW_HUE = 95;
const GOLDEN_RATIO = 0.618034;
const HUES_WITHOUT_RED = { from: 50, width: 295 };

/** Give each kernel its `colour`. The busiest come first, and get the hues that are easiest to tell apart. */
export function assignColours(kernels) {
  const families = new Map();
  for (const kernel of kernels) {
    if (!families.has(kernel.family)) families.set(kernel.family, { place: families.size, members: 0 });
    const family = families.get(kernel.family);
    kernel.colour = colourOf(family.place, family.members);
    family.members += 1;
  }
}

function colourOf(family, member) {
  const round = Math.floor(family / FIRST_HUES.length);
  const hue = FIRST_HUES[family] ?? HUES_WITHOUT_RED.from + ((family * GOLDEN_RATIO) % 1) * HUES_WITHOUT_RED.width;
  const yellowness = Math.max(0, 1 - Math.abs(hue - YELLOW_HUE) / 50); // a dark yellow looks like mud
  const usual = LIGHTNESSES[(round + member) % LIGHTNESSES.length];
  const lightness = usual + 0.8 * yellowness * (LIGHTEST - usual);
  const chroma = round % 2 ? 0.085 : 0.14;
  const turn = 4 * Math.floor(member / LIGHTNESSES.length);
  return `oklch(${lightness} ${chroma} ${hue + turn})`;
}

/** The page's present colours, for a canvas. */
export function readTheme() {
  const style = getComputedStyle(document.documentElement);
  const names = ["paper", "raised", "ink", "muted", "rule", "accent", "wait", "gain", "warning"];
  return Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
}
