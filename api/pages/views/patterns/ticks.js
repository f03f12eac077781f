// Which occurrences are ticked. The address lists the exceptions to all or to none, so it stays short for thousands.

import { parameter, parameters, remember } from "../../lib/address.js";

export class Ticks {
  /** @param {number} total Occurrences are numbered from 1. */
  constructor(total) {
    this.total = total;
    this.isAll = !parameter("none");
    const listed = parameters("but").map(Number);
    this.exceptions = new Set(listed.filter((it) => Number.isInteger(it) && it >= 1 && it <= total));
  }

  get size() {
    return this.isAll ? this.total - this.exceptions.size : this.exceptions.size;
  }

  get numbers() {
    return Array.from({ length: this.total }, (_, index) => index + 1).filter((number) => this.has(number));
  }

  /** @param {number} number */
  has(number) {
    return this.isAll !== this.exceptions.has(number);
  }

  /** @param {number} number */
  toggle(number) {
    if (!this.exceptions.delete(number)) this.exceptions.add(number);
    remember({ but: [...this.exceptions] });
  }

  /** @param {boolean} isTicked */
  setAll(isTicked) {
    this.isAll = isTicked;
    this.exceptions.clear();
    remember({ none: !isTicked && "yes", but: null });
  }
}
