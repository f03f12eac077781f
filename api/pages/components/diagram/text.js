// Fits text into a shape, which SVG does not do by itself.

const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
const family = getComputedStyle(document.body).fontFamily;
/** No shape has room for more characters. */
const LONGEST = 120;

/**
 * @param {string} text
 * @param {number} size
 */
export function textWidth(text, size, weight = 400) {
  pen.font = `${weight} ${size}px ${family}`;
  return pen.measureText(text).width;
}

/**
 * On one line, and with an ellipsis for what does not fit.
 * @param {string} text
 * @param {number} width
 * @param {number} size
 */
export function fitted(text, width, size, weight = 400) {
  const letters = [...text.slice(0, LONGEST).replace(/\s+/g, " ")];
  if (textWidth(letters.join(""), size, weight) <= width) return letters.join("");
  const cut = (/** @type {number} */ length) => `${letters.slice(0, length).join("").trimEnd()}…`;
  let [fits, fails] = [0, letters.length];
  while (fails - fits > 1) {
    const middle = (fits + fails) >> 1;
    if (textWidth(cut(middle), size, weight) <= width) fits = middle;
    else fails = middle;
  }
  return cut(fits);
}
