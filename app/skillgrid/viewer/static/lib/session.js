// Who is signed in: their project, what their token may do, and what this tab keeps for them.

import { get } from "./api.js";

const KEPT = "skillgrid.kept.";
const OWNER = "skillgrid.owner";
const SCOPES = ["read", "run", "admin"];

let scope = "read";

export const projectId = () => sessionStorage.getItem(OWNER);

/** Ask the server whose token this is. What the tab kept for another project is dropped. */
export async function identify() {
  const project = await get("/v1/project");
  if (projectId() !== project.id) kept.clear();
  sessionStorage.setItem(OWNER, project.id);
  scope = project.scope;
  return project;
}

/** Say whether the token has a scope, so that nothing is offered that would be refused. */
export const may = (needed) => SCOPES.indexOf(scope) >= SCOPES.indexOf(needed);

/** Values that outlast a reload, for this tab and this project alone. */
export const kept = {
  get: (name) => JSON.parse(sessionStorage.getItem(KEPT + name)),
  set(name, value) {
    try {
      sessionStorage.setItem(KEPT + name, JSON.stringify(value));
    } catch {
      kept.remove(name); // Too large to keep, and an older one would mislead.
    }
  },
  remove: (name) => sessionStorage.removeItem(KEPT + name),
  clear() {
    for (const key of Object.keys(sessionStorage)) if (key.startsWith(KEPT)) sessionStorage.removeItem(key);
  },
};
