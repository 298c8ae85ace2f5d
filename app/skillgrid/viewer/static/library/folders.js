// Bringing a folder of skills to the library, by picking it or dropping it.

import { droppedFiles, openFolder } from "../folder/picking.js";
import { filePicker, runAction } from "../parts/actions.js";

export const folderButton = () => filePicker("Pick a folder", openFolder, { webkitdirectory: true });

/** Take files that are dropped anywhere on the page, until it is left. */
export function takeDrops(signal) {
  const main = document.querySelector("main");
  const mark = (isOver) => main.classList.toggle("dropping", isOver);
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");

  function hover(event) {
    if (!hasFiles(event)) return;
    event.preventDefault();
    mark(true);
  }
  function drop(event) {
    if (!hasFiles(event)) return;
    event.preventDefault();
    mark(false);
    const files = droppedFiles(event.dataTransfer);
    runAction(main, async () => openFolder(await files));
  }

  addEventListener("dragover", hover, { signal });
  addEventListener("dragleave", () => mark(false), { signal });
  addEventListener("drop", drop, { signal });
}
