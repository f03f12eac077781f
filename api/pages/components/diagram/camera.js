// Which part of a picture its frame shows, and how mouse, wheel and fingers move that.

/** @import { Box } from "./arrange.js" */

/** @typedef {"width" | "whole"} Extent What it matters more to see of a picture than to read it. */

const MARGIN = 20;
const MOST = 3;
/** A picture opens at this scale, unless all of it shows at the next. */
const LEGIBLE = 0.75;
const BARELY_LEGIBLE = 0.47;
/** Below this, not even the shape of a picture tells much. */
const OVERVIEW = 0.3;
/** A press that moves further, in pixels, is a drag and no click. */
const SLACK = 4;

export class Camera {
  x = 0;
  y = 0;
  scale = 1;
  /** The user has panned or zoomed, so a change of the frame's size must not undo that. */
  isSteered = false;

  /**
   * @param {Element} frame
   * @param {{ width: number, height: number }} picture
   * @param {() => void} moved
   */
  constructor(frame, picture, moved) {
    this.frame = frame;
    this.picture = picture;
    this.moved = moved;
  }

  get fittingScale() {
    const { frame, picture } = this;
    const across = (frame.clientWidth - MARGIN) / picture.width;
    return Math.max(Math.min(across, (frame.clientHeight - MARGIN) / picture.height, 1), 0.001);
  }

  /** The part of the picture that is in the frame. */
  get view() {
    const { x, y, scale, frame } = this;
    return { x: -x / scale, y: -y / scale, width: frame.clientWidth / scale, height: frame.clientHeight / scale };
  }

  /**
   * Shows the whole picture if it can be read so, and otherwise the part around a box.
   * @param {Box} box
   * @param {Extent} [extent]
   */
  open(box, extent) {
    if (this.isSteered) return this.moved();
    const across = (this.frame.clientWidth - MARGIN) / this.picture.width;
    const part = extent === "width" ? Math.min(Math.max(across, LEGIBLE / 2), LEGIBLE) : LEGIBLE;
    const least = extent === "whole" ? OVERVIEW : Math.min(part, BARELY_LEGIBLE);
    this.scale = this.fittingScale >= least ? this.fittingScale : part;
    this.centre(box);
  }

  fit() {
    this.isSteered = true;
    this.scale = this.fittingScale;
    this.centre({ x: 0, y: 0, ...this.picture });
  }

  /**
   * Puts a box as near the middle as leaves no needless empty space.
   * @param {Box} box
   */
  centre(box) {
    const offset = (/** @type {number} */ frame, /** @type {number} */ whole, /** @type {number} */ middle) => {
      const spare = frame - whole * this.scale;
      return spare >= 0 ? spare / 2 : Math.min(Math.max(frame / 2 - middle * this.scale, spare - MARGIN), MARGIN);
    };
    this.x = offset(this.frame.clientWidth, this.picture.width, box.x + box.width / 2);
    this.y = offset(this.frame.clientHeight, this.picture.height, box.y + box.height / 2);
    this.moved();
  }

  /**
   * Goes from an overview that the user did not choose to a box, at a scale that can be read.
   * @param {Box} box
   */
  approach(box) {
    if (this.isSteered || this.scale >= BARELY_LEGIBLE) return;
    this.isSteered = true;
    this.scale = LEGIBLE;
    this.centre(box);
  }

  /** @param {Box} box */
  reveal(box) {
    if (!holds(this.view, box)) this.centre(box);
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  pan(x, y) {
    this.isSteered = true;
    this.x += x;
    this.y += y;
    this.moved();
  }

  /**
   * Around a point of the frame, by default its middle.
   * @param {number} factor
   */
  zoom(factor, x = this.frame.clientWidth / 2, y = this.frame.clientHeight / 2) {
    const scale = Math.min(Math.max(this.scale * factor, this.fittingScale / 2), MOST);
    const shrinking = 1 - scale / this.scale;
    this.scale = scale;
    this.pan((x - this.x) * shrinking, (y - this.y) * shrinking);
  }

  /**
   * The wheel zooms only once the picture has the focus, or with Ctrl, so that a page can be scrolled past it.
   * @param {SVGElement} surface
   */
  follow(surface) {
    /** @type {Map<number, PointerEvent>} */
    const pointers = new Map();
    let travelled = 0;
    const zoomAt = (/** @type {number} */ factor, /** @type {MouseEvent} */ { clientX, clientY }) => {
      const { left, top } = surface.getBoundingClientRect();
      this.zoom(factor, clientX - left, clientY - top);
    };
    surface.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey && !surface.matches(":focus-within")) return;
      event.preventDefault();
      zoomAt(Math.exp(-Math.max(Math.min(event.deltaY, 25), -25) / 120), event);
    };
    surface.onpointerdown = (event) => {
      if (event.button === 0) pointers.set(event.pointerId, event);
      travelled = 0;
    };
    surface.onpointermove = (event) => {
      const last = pointers.get(event.pointerId);
      if (!last || !event.buttons) return void pointers.delete(event.pointerId);
      const other = [...pointers.values()].find((it) => it !== last);
      pointers.set(event.pointerId, event);
      travelled += distance(last, event);
      if (travelled > SLACK) surface.setPointerCapture(event.pointerId);
      if (other) zoomAt(distance(other, event) / (distance(other, last) || 1), other);
      else this.pan(event.clientX - last.clientX, event.clientY - last.clientY);
    };
    surface.onpointerup = surface.onpointercancel = (event) => pointers.delete(event.pointerId);
    surface.addEventListener("click", (event) => travelled > SLACK && event.stopImmediatePropagation(), true);
  }
}

/**
 * @param {Box} outer
 * @param {Box} inner
 */
export function holds(outer, inner) {
  const isInside = inner.x >= outer.x && inner.y >= outer.y;
  return isInside && inner.x + inner.width <= outer.x + outer.width && inner.y + inner.height <= outer.y + outer.height;
}

/**
 * @param {MouseEvent} a
 * @param {MouseEvent} b
 */
function distance(a, b) {
  return Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
}
