// Bringing a folder of skills to the library, by picking it or dropping it.

import { openFolder, takeDropsOn } from "../folder/picking.js";
import { filePicker } from "../parts/actions.js";

export const folderButton = () => filePicker("Pick a folder", openFolder, { webkitdirectory: true });

/** Take files that are dropped anywhere on the page, until it is left. */
export const takeDrops = (signal) => takeDropsOn(document.documentElement, openFolder, signal);
