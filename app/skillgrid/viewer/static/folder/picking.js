// Taking a folder or a zip from the user, and handing it to the folder's page.

import { get } from "../lib/api.js";
import { go, refresh } from "../lib/navigation.js";
import { projectId } from "../lib/session.js";
import { runAction } from "../parts/actions.js";

const PAGE = "/ui/folder";
const ZIP = /\.(zip|skill)$/i;

// A dropped file does not know its path, as a picked one does.
const droppedPaths = new WeakMap();
let picked = null;

/** Give a file's path, from the name of the folder that was picked or dropped. */
export const pathOf = (file) => droppedPaths.get(file) ?? (file.webkitRelativePath || file.name);

export const isZip = (files) => files.length === 1 && !pathOf(files[0]).includes("/") && ZIP.test(files[0].name);

/** Say whether the files are a folder or a zip, and not one file by itself. */
export function isFolder(files) {
  const list = [...files];
  return list.length > 1 || isZip(list) || list.some((file) => pathOf(file).includes("/"));
}

/** Go to the page that reads a folder's files, or one zip, and runs what they hold. */
export async function openFolder(files) {
  if (!files.length) throw new Error("The folder is empty.");
  picked = { files: [...files], project: projectId() };
  if (location.pathname === PAGE) refresh();
  else go(PAGE);
}

/** Give the files that were handed to the page, once, unless another project has signed in since. */
export function takePicked() {
  const files = picked?.project === projectId() ? picked.files : null;
  picked = null;
  return files;
}

/** Hand `take` the files that are dropped on an element. One that outlasts its page needs the page's `signal`. */
export function takeDropsOn(zone, take, signal) {
  function on(type, isOver, then) {
    function listener(event) {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("dropping", isOver);
      then?.(event.dataTransfer);
    }
    zone.addEventListener(type, listener, { signal });
  }
  on("dragover", true);
  on("dragleave", false);
  on("drop", false, (dropped) => runAction(zone, async () => take(await droppedFiles(dropped))));
}

/** Resolve with the dropped files, and those in dropped folders. Call it before the drop's handler awaits anything. */
export async function droppedFiles(dataTransfer) {
  const entries = [...dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.length) return [...dataTransfer.files];
  const hasFolder = entries.some((entry) => entry.isDirectory);
  return filesAmong(entries, hasFolder ? (await get("/v1/folders/limits")).unread_folders : []);
}

async function filesAmong(entries, unreadFolders) {
  async function filesAt(entry) {
    if (entry.isDirectory && !unreadFolders.includes(entry.name)) {
      return filesAmong(await entriesIn(entry), unreadFolders);
    }
    // An empty file stands for a folder that is never read, since it matters where a .git is.
    const file = entry.isDirectory ? new File([], entry.name) : await fileOf(entry);
    droppedPaths.set(file, entry.fullPath.slice(1));
    return [file];
  }
  return (await Promise.all(entries.map(filesAt))).flat();
}

function fileOf(entry) {
  const unreadable = new Error(`The browser cannot read ${entry.fullPath.slice(1)}. Pick the folder instead.`);
  return new Promise((resolve, reject) => entry.file(resolve, () => reject(unreadable)));
}

async function entriesIn(folder) {
  const reader = folder.createReader();
  const entries = [];
  // A browser lists a hundred at a time.
  for (;;) {
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) return entries;
    entries.push(...some);
  }
}
