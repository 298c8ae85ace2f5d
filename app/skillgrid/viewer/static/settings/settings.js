// The project, with its connections and webhooks.

import { get, token } from "../lib/api.js";
import { dollars } from "../lib/format.js";
import { refresh } from "../lib/navigation.js";
import { kept } from "../lib/session.js";
import { action } from "../parts/actions.js";
import { heading } from "../parts/basics.js";
import { connectionsSection } from "./connections.js";
import { webhooksSection } from "./webhooks.js";

const SCOPES = { read: "Your token can only read", run: "Your token can read and run", admin: "Your token can do everything" };

export async function settings() {
  const [project, connections, webhooks] = await Promise.all([get("/v1/project"), connectionsSection(), webhooksSection()]);
  const limit = project.monthly_limit_usd == null ? "" : ` of ${dollars(project.monthly_limit_usd)}`;
  const about = [`Project ${project.id}`, `${dollars(project.month_spent_usd)}${limit} spent this month`, token.get() && SCOPES[project.scope]];
  return [heading("Settings", about.filter(Boolean).join(" · "), token.get() && action("Sign out", signOut)), connections, webhooks];
}

function signOut() {
  token.forget();
  kept.clear();
  refresh();
}
