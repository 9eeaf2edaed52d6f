/** @typedef {{name: string, file: File}} NamedFile */

// Small batches keep progress moving, and a broken connection costs little.
const BATCH_FILES = 40;
const BATCH_BYTES = 20e6;

/** @param {FileList} files @returns {NamedFile[]} */
export function nameChosenFiles(files) {
  return dropSharedFolders([...files].map((file) => ({ name: file.webkitRelativePath || file.name, file })));
}

/** @param {DataTransfer} transfer @returns {Promise<NamedFile[]>} */
export async function nameDroppedFiles(transfer) {
  // The browser empties the transfer as soon as the drop event's handler yields.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    const file = item.getAsFile();
    return entry?.isDirectory ? walk(entry) : [{ name: file.name, file }];
  });
  return dropSharedFolders((await Promise.all(found)).flat());
}

/** @param {NamedFile[]} files @param {(name: string) => {rank: number, isSlow: boolean}} findMedium @returns {NamedFile[][]} */
export function splitIntoBatches(files, findMedium) {
  const order = new Intl.Collator("en", { numeric: true });
  const ranked = files.map((named) => ({ ...named, ...findMedium(named.name) }));
  const batches = [];
  let bytes = Infinity;
  for (const named of ranked.sort((a, b) => a.rank - b.rank || order.compare(a.name, b.name))) {
    if (named.isSlow || bytes + named.file.size > BATCH_BYTES || batches.at(-1).length === BATCH_FILES) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1).push(named);
    bytes += named.file.size;
  }
  return batches;
}

async function walk(entry) {
  if (entry.isFile) return [{ name: entry.fullPath.slice(1), file: await new Promise(entry.file.bind(entry)) }];
  const reader = entry.createReader();
  const files = [];
  // Each call gives at most 100 entries.
  for (let page; (page = await new Promise(reader.readEntries.bind(reader))).length; ) {
    files.push(...(await Promise.all(page.map(walk))).flat());
  }
  return files;
}

/** A folder gives the same names as its files do alone. */
function dropSharedFolders(files) {
  const folder = files[0]?.name.match(/^[^/]*\//)?.[0];
  if (!folder || !files.every(({ name }) => name.startsWith(folder))) return files;
  return dropSharedFolders(files.map(({ name, file }) => ({ name: name.slice(folder.length), file })));
}
