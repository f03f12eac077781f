// Finds the files that a drop or a choice stands for, and leaves out the same ones as `braid ingest`.

/** @typedef {{ path: string, read: () => Promise<File>, skipped?: [code: string, reason: string] }} Found */

/**
 * By path. The name of a folder goes before the paths of its files, and hidden folders such as `.git` are left out.
 * @param {(File | FileSystemEntry)[]} sources
 * @returns {Promise<Found[]>}
 */
export async function collect(sources) {
  const listed = (await Promise.all(sources.map(list))).flat().sort((a, b) => (a.path < b.path ? -1 : 1));
  const paths = new Set(listed.map((file) => file.path));
  const folders = new Set(listed.flatMap(({ path }) => [...path.matchAll(/\//g)].map((it) => path.slice(0, it.index))));
  const projects = new Set(
    [...paths].filter((path) => /\.dtsx$/i.test(path)).map((path) => path.replace(/\/[^/]*$/, "")),
  );
  return listed.map((file, index) => {
    const [, project, name = ""] =
      file.path.match(/^(.*)\/(?:obj|bin)\/[^/]+\/([^/]+\.(?:dtsx|conmgr|params|ispac))$/i) ?? [];
    if (paths.has(`${project}/${name}`) || (/\.ispac$/i.test(name) && projects.has(project))) {
      return { ...file, skipped: ["BUILD_OUTPUT", "the files that it was built from are read instead"] };
    }
    if (folders.has(file.path.replace(/\.zip$/i, ""))) {
      return { ...file, skipped: ["DUPLICATE_PATH", "the folder of the same name is read instead"] };
    }
    const isRepeated = listed[index - 1]?.path === file.path;
    return isRepeated ? { ...file, read: () => Promise.reject(new Error("an earlier file has the same path")) } : file;
  });
}

/**
 * @param {File | FileSystemEntry} source
 * @returns {Promise<Found[]>}
 */
async function list(source) {
  if (source instanceof File) {
    const path = source.webkitRelativePath || source.name;
    return /\/\.[^/]*\//.test(path) ? [] : [{ path, read: async () => source }];
  }
  const path = source.fullPath.slice(1);
  if (source.isFile) {
    const file = /** @type {FileSystemFileEntry} */ (source);
    return [{ path, read: () => new Promise((resolve, reject) => file.file(resolve, reject)) }];
  }
  if (path.includes("/") && source.name.startsWith(".")) return [];
  try {
    return (await Promise.all((await entries(/** @type {FileSystemDirectoryEntry} */ (source))).map(list))).flat();
  } catch (error) {
    return [{ path, read: () => Promise.reject(error) }];
  }
}

/**
 * A reader gives some entries at a time, and none at its end.
 * @param {FileSystemDirectoryEntry} folder
 */
async function entries(folder) {
  const [reader, all] = [folder.createReader(), /** @type {FileSystemEntry[]} */ ([])];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) return all;
    all.push(...some);
  }
}
