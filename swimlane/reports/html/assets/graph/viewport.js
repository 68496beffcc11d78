// Which part of the drawing is in view. Lengths are Graphviz's points; a scale is pixels for each point.

const READABLE_SCALE = 1.1; // labels of 11 points get 12 pixels
const COMFORTABLE_SCALE = 1.5;
const LARGEST_SCALE = 8;
const MARGIN_PX = 24;

export class Viewport {
  #svg;
  #whole;
  #centre = { x: 0, y: 0 };
  #scale = 1;

  constructor(svg) {
    this.#svg = svg;
    this.#whole = DOMRect.fromRect(svg.viewBox.baseVal);
    this.#apply();
    new ResizeObserver(() => this.#apply()).observe(svg);
  }

  /** All of it if that can be read; otherwise the surroundings of `element`, at a size that can. */
  open(element) {
    this.fit();
    if (this.#scale < READABLE_SCALE) this.reveal(element);
  }

  /** The given elements, or the whole drawing. */
  fit(elements) {
    const box = elements ? this.#boxOf(elements) : this.#whole;
    this.#centre = middleOf(box);
    this.#scale = this.#scaleToFit(box);
    this.#apply();
  }

  /** Make an element readable, and as central as it can be without showing what lies beyond the drawing. */
  reveal(element) {
    const target = middleOf(this.#boxOf([element]));
    const { left, right, top, bottom } = this.#whole;
    this.#scale = Math.max(this.#scale, READABLE_SCALE);
    const reach = (pixels) => (pixels / 2 - MARGIN_PX) / this.#scale;
    this.#centre = {
      x: keptInside(target.x, left, right, reach(this.#svg.clientWidth)),
      y: keptInside(target.y, top, bottom, reach(this.#svg.clientHeight)),
    };
    this.#apply();
  }

  /** Move the drawing by so many pixels. */
  pan(dx, dy) {
    this.#centre = { x: this.#centre.x - dx / this.#scale, y: this.#centre.y - dy / this.#scale };
    this.#apply();
  }

  /** The point of the screen that is given stays where it is; by default, the middle does. */
  zoom(factor, screenPoint) {
    const fixed = screenPoint ? this.#fromScreen(screenPoint) : this.#centre;
    const smallest = this.#scaleToFit(this.#whole) / 2;
    const scale = Math.min(Math.max(this.#scale * factor, smallest), LARGEST_SCALE);
    const shrink = this.#scale / scale;
    this.#centre = {
      x: fixed.x + (this.#centre.x - fixed.x) * shrink,
      y: fixed.y + (this.#centre.y - fixed.y) * shrink,
    };
    this.#scale = scale;
    this.#apply();
  }

  #scaleToFit(box) {
    const room = (pixels) => Math.max(pixels - 2 * MARGIN_PX, 1);
    const { clientWidth, clientHeight } = this.#svg;
    return Math.min(room(clientWidth) / box.width, room(clientHeight) / box.height, COMFORTABLE_SCALE);
  }

  #boxOf(elements) {
    const boxes = elements.map((element) => element.getBoundingClientRect());
    const least = (side) => Math.min(...boxes.map((box) => box[side]));
    const most = (side) => Math.max(...boxes.map((box) => box[side]));
    const from = this.#fromScreen({ x: least("left"), y: least("top") });
    const to = this.#fromScreen({ x: most("right"), y: most("bottom") });
    return new DOMRect(from.x, from.y, to.x - from.x, to.y - from.y);
  }

  #fromScreen({ x, y }) {
    return new DOMPoint(x, y).matrixTransform(this.#svg.getScreenCTM().inverse());
  }

  #apply() {
    const width = this.#svg.clientWidth / this.#scale;
    const height = this.#svg.clientHeight / this.#scale;
    const box = [this.#centre.x - width / 2, this.#centre.y - height / 2, width, height];
    this.#svg.setAttribute("viewBox", box.join(" "));
  }
}

function middleOf(box) {
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

/** The centre nearest to `wanted` of a window that reaches so far each way, and stays between `low` and `high`. */
function keptInside(wanted, low, high, reach) {
  if (high - low <= 2 * reach) return (low + high) / 2;
  return Math.min(Math.max(wanted, low + reach), high - reach);
}
