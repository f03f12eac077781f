// Files on their way to and from the user's disk.

import { h } from "./dom.js";
import { splitName } from "./words.js";

/**
 * A file's very bytes, since only Braid can tell their encoding.
 * @param {Blob} file
 * @returns {Promise<string>}
 */
export function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split("base64,")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

/**
 * @param {string} name Of a flow or a file. Its folder is left out.
 * @param {string} text
 */
export function download(name, text) {
  const url = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  h("a", { href: url, download: splitName(name).leaf }).click();
  URL.revokeObjectURL(url);
}
