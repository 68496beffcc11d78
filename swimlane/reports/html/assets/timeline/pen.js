// Drawing on a canvas whose width is the view's stretch of time.

const FONT = "11px system-ui, sans-serif";
const THINNEST_BAR = 0.6;
const NARROWEST_LABEL = 24;
const FEWEST_LETTERS = 3;
const TICK_SPACING = 95;
const MOST_TICKS_WHEN_NARROW = 5; // then there are at least two
const HATCH_SPACING = 6;

export class Pen {
  /** Clears the canvas, and sizes it for the screen's pixels. */
  constructor(canvas, state) {
    const density = Math.max(devicePixelRatio, document.documentElement.classList.contains("printing") ? 2 : 1);
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    canvas.width = Math.round(this.width * density);
    canvas.height = Math.round(this.height * density);
    this.context = canvas.getContext("2d");
    this.context.scale(density, density);
    this.context.font = FONT;
    this.context.textBaseline = "middle";
    this.state = state;
    this.theme = readTheme();
  }

  x(time) {
    return ((time - this.state.from) / this.state.span) * this.width;
  }

  /** Round times, about `TICK_SPACING` pixels apart. */
  ticks() {
    const least = this.state.span / Math.max(this.width / TICK_SPACING, MOST_TICKS_WHEN_NARROW);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].map((factor) => factor * power).find((each) => each >= least);
    const times = [];
    for (let at = Math.ceil(this.state.from / step); at * step <= this.state.to; at++) times.push(at * step);
    return { step, times };
  }

  box(left, top, width, height, colour, opacity = 1) {
    this.context.globalAlpha = opacity;
    this.context.fillStyle = colour;
    this.context.fillRect(left, top, width, height);
  }

  /** Fill a stretch of time. Wide bars end a little early, so that neighbours of one colour stay apart. */
  bar(stretch, top, height, colour, opacity = 1) {
    const { left, width } = this.#across(stretch);
    this.box(left, top, width > 4 ? width - 0.7 : width, height, colour, opacity);
  }

  /** Fill upwards from `bottom`, by one height for each pixel. */
  area(bottom, heights, colour, opacity) {
    const context = this.context;
    context.globalAlpha = opacity;
    context.fillStyle = colour;
    context.beginPath();
    context.moveTo(0, bottom);
    for (const [x, height] of heights.entries()) context.lineTo(x + 0.5, bottom - height);
    context.lineTo(heights.length, bottom);
    context.fill();
  }

  /** Slanted stripes in the paper's colour, over all that is drawn in the stretch. */
  hatch(stretch, top, height) {
    const { left, width } = this.#across(stretch);
    const context = this.context;
    context.save();
    context.beginPath();
    context.rect(left, top, width, height);
    context.clip();
    context.beginPath();
    for (let x = left - height; x < left + width; x += HATCH_SPACING) {
      context.moveTo(x, top + height);
      context.lineTo(x + height, top);
    }
    Object.assign(context, { globalAlpha: 0.8, strokeStyle: this.theme.paper, lineWidth: 1.5 }).stroke();
    context.restore();
  }

  outline(stretch, top, height, colour) {
    const { left, width } = this.#across(stretch);
    this.context.globalAlpha = 1;
    this.context.strokeStyle = colour;
    this.context.lineWidth = 1.5;
    this.context.strokeRect(left, top, width, height);
  }

  /** As much of the text as fits into the stretch. */
  label(stretch, middle, text, colour) {
    const { left, width } = this.#across(stretch);
    if (width < NARROWEST_LABEL) return;
    const fits = (shown) => this.context.measureText(shown).width <= width - 8;
    let letters = Math.min(text.length, Math.floor(width / 4));
    const cut = () => (letters < text.length ? `${text.slice(0, letters)}…` : text);
    while (letters >= FEWEST_LETTERS && !fits(cut())) letters--;
    if (letters >= Math.min(FEWEST_LETTERS, text.length) && fits(cut())) this.text(left + 4, middle, cut(), colour);
  }

  text(left, middle, text, colour) {
    this.context.globalAlpha = 1;
    this.context.fillStyle = colour;
    this.context.fillText(text, left, middle + 0.5);
  }

  /** A curve between two points { time, y }, with a dot at its end. */
  link(from, to, colour, opacity) {
    const context = this.context;
    const fromX = this.x(from.time);
    const toX = this.x(to.time);
    context.globalAlpha = opacity;
    context.strokeStyle = colour;
    context.fillStyle = colour;
    context.lineWidth = 1.25;
    context.beginPath();
    context.moveTo(fromX, from.y);
    context.bezierCurveTo(fromX + 18, from.y, toX - 18, to.y, toX, to.y);
    context.stroke();
    context.beginPath();
    context.arc(toX, to.y, 2.5, 0, 2 * Math.PI);
    context.fill();
  }

  #across({ start, end }) {
    const left = Math.max(this.x(start), -2);
    const right = Math.min(this.x(end), this.width + 2);
    return { left, width: right < left ? 0 : Math.max(right - left, THINNEST_BAR) };
  }
}

/** The page's present colours. */
function readTheme() {
  const style = getComputedStyle(document.documentElement);
  const names = ["paper", "raised", "ink", "muted", "rule", "accent", "wait", "gain", "warning"];
  return Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
}
