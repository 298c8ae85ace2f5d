// As much of the zip format as it takes to keep a file's content out of an upload. The server reads the rest.

const END_MARK = 0x06054b50;
const ENTRY_MARK = 0x02014b50;
const END_BYTES = 22;
const ENTRY_BYTES = 46;
const MARK_BYTES = 4;

/** Resolve with the zip's paths, and a copy in which each file that `isWithheld` is all zeros. Its name stays. */
export async function blanked(zip, isWithheld) {
  const bytes = new Uint8Array(await zip.arrayBuffer());
  let entries;
  try {
    entries = entriesOf(bytes);
  } catch {
    throw new Error(`${zip.name} cannot be read as a zip. Pick the folder itself.`);
  }
  for (const { path, start, end } of entries) if (isWithheld(path)) bytes.fill(0, start + MARK_BYTES, end);
  return { paths: entries.map((entry) => entry.path), content: new Blob([bytes]) };
}

/** Read the directory at the zip's end: each path, and where its bytes start and end. Throws if it is broken. */
function entriesOf(bytes) {
  const view = new DataView(bytes.buffer);
  const short = (at) => view.getUint16(at, true);
  const long = (at) => view.getUint32(at, true);
  let endAt = bytes.length - END_BYTES;
  while (long(endAt) !== END_MARK) endAt--;
  const directoryAt = long(endAt + 16);

  const entries = [];
  let at = directoryAt;
  while (long(at) === ENTRY_MARK) {
    const [nameBytes, extraBytes, commentBytes] = [28, 30, 32].map((offset) => short(at + offset));
    const name = new TextDecoder().decode(bytes.subarray(at + ENTRY_BYTES, at + ENTRY_BYTES + nameBytes));
    entries.push({ path: name.replaceAll("\\", "/"), start: long(at + 42) });
    at += ENTRY_BYTES + nameBytes + extraBytes + commentBytes;
  }
  const isWhole = at - directoryAt === long(endAt + 12) && entries.every(({ start }) => start < directoryAt);
  if (!isWhole) throw new RangeError("The directory is not where the zip says");
  entries.sort((one, other) => one.start - other.start);
  return entries.map((entry, index) => ({ ...entry, end: entries[index + 1]?.start ?? directoryAt }));
}
