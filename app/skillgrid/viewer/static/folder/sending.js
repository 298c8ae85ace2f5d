// Sending a folder to the server. Only the files that it asks for leave this machine.

import { call, get } from "../lib/api.js";
import { count } from "../lib/format.js";
import { fieldMap } from "./field-names.js";
import { isZip, pathOf } from "./picking.js";
import { askAboutKeys, withoutSecrets } from "./secrets.js";

const BASE64_GROWTH = 4 / 3;
const REMEDY = "Pick a folder nearer to the skills, or run “skillgrid run” on this one in a terminal.";

/** A folder's files, or one zip. What has been read of it is kept, so that it can be sent again. */
export class Upload {
  #picked;
  #sent = {};
  #zip;

  constructor(files) {
    this.#picked = files;
  }

  /** Resolve with the server's last reply. */
  async send({ overwrite = false, signal }) {
    const limits = await get("/v1/folders/limits");
    const query = new URLSearchParams([["overwrite", overwrite], ...fieldMap()]);
    return isZip(this.#picked) ? this.#sendZip(query, limits, signal) : this.#sendFolder(query, limits, signal);
  }

  async #sendZip(query, limits, signal) {
    const [picked] = this.#picked;
    this.#zip ??= await sendableZip(picked, limits);
    const name = picked.name.replace(/^\.+|\.\w+$/g, "");
    if (name) query.set("name", name);
    const headers = { "Content-Type": "application/zip" };
    return call("POST", `/v1/folders/import?${query}`, { body: this.#zip, headers, signal });
  }

  async #sendFolder(query, limits, signal) {
    const byPath = listed(this.#picked, limits);
    for (;;) {
      const other_paths = [...byPath.keys()].filter((path) => !Object.hasOwn(this.#sent, path));
      const body = { files: this.#sent, other_paths };
      const reply = await call("POST", `/v1/folders/import?${query}`, { body, signal }).catch(withRemedy);
      if (!reply.wanted_paths.length) return reply;
      checkSize([...Object.keys(this.#sent), ...reply.wanted_paths].map((path) => byPath.get(path)), limits);
      await askAboutKeys(reply.wanted_paths, limits);
      for (const path of reply.wanted_paths) this.#sent[path] = { base64: await asBase64(byPath.get(path)) };
    }
  }
}

function withRemedy(error) {
  if (error.code === "body_too_large") error.message = `The folder is too large for this server. ${REMEDY}`;
  throw error;
}

/** Resolve with a zip as it may be sent. */
export async function sendableZip(zip, limits) {
  if (zip.size > limits.max_body_bytes) {
    const sizes = `The zip is ${megabytes(zip.size)}, and this server takes ${megabytes(limits.max_body_bytes)}.`;
    throw new Error(`${sizes} Unpack it and pick the folder, so that only what is needed is sent.`);
  }
  return withoutSecrets(zip, limits);
}

/** Give the files by path. A folder that is never read is listed once, for all that is in it. */
function listed(files, { unread_folders, max_paths }) {
  const byPath = new Map();
  for (const file of files) {
    const parts = pathOf(file).split("/");
    const unread = parts.findIndex((part) => unread_folders.includes(part));
    byPath.set(parts.slice(0, unread < 0 ? parts.length : unread + 1).join("/"), file);
  }
  if (byPath.size > max_paths) throw new Error(`The folder has over ${count(max_paths, "file")}. ${REMEDY}`);
  return byPath;
}

function checkSize(files, { max_body_bytes }) {
  const size = files.reduce((sum, file) => sum + file.size, 0);
  const most = max_body_bytes / BASE64_GROWTH;
  if (size <= most) return;
  const [largest] = files.toSorted((one, other) => other.size - one.size);
  const sizes = `The skills and their eval files come to ${megabytes(size)}, and this server takes ${megabytes(most)}.`;
  throw new Error(`${sizes} The largest is ${pathOf(largest)}, at ${megabytes(largest.size)}. ${REMEDY}`);
}

const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

function asBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(file.size ? reader.result.slice(reader.result.lastIndexOf(",") + 1) : "");
    reader.onerror = () => reject(new Error(`${pathOf(file)} cannot be read. If it has changed, pick again.`));
    reader.readAsDataURL(file);
  });
}
