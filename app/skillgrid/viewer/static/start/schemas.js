// The server's own schemas of what the page sends, so that a new check or value needs no edit here.

import { get } from "../lib/api.js";

let schemas;

export async function loadSchemas() {
  schemas ??= (await get("/v1/request-schemas")).schemas;
}

export const propertiesOf = (name) => schemas[name].properties;

/** Follow a schema's reference, and take the one alternative that is not null. */
export function resolve({ $ref, anyOf, ...own }) {
  if ($ref) return resolve({ ...schemas[$ref.split("/").at(-1)], ...own });
  const alternatives = anyOf?.filter((each) => each.type !== "null") ?? [];
  return alternatives.length === 1 ? resolve({ ...alternatives[0], ...own }) : own;
}

/** Give the schema of each type of check, by the value of its `type`. */
export function checkSchemas() {
  const alternatives = propertiesOf("Case")
    .checks.items.anyOf.map(resolve)
    .filter((each) => each.properties?.type);
  const typesOf = ({ properties: { type } }) => type.enum ?? [type.const];
  return new Map(alternatives.flatMap((schema) => typesOf(schema).map((type) => [type, schema])));
}
