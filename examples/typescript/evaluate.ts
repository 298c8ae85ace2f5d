// One evaluation on simulated models, through a client that is generated from the OpenAPI document.

import { EventSourceParserStream } from "eventsource-parser/stream";
import createClient from "openapi-fetch";
import type { paths } from "./schema.js";

type RunEvent = paths["/v1/runs/{run_id}/events"]["get"]["responses"][200]["content"]["text/event-stream"];

const { SKILLGRID_SERVER = "http://127.0.0.1:8000", SKILLGRID_TOKEN } = process.env;
const api = createClient<paths>({
  baseUrl: SKILLGRID_SERVER,
  headers: SKILLGRID_TOKEN ? { Authorization: `Bearer ${SKILLGRID_TOKEN}` } : {},
});

const { data: run, error } = await api.POST("/v1/runs", {
  body: {
    skill: {
      content: "---\nname: tea-timer\ndescription: Steeping times for tea.\n---\nState the minutes.",
    },
    cases: [
      { prompt: "What are good steeping times for green tea?", should_trigger: true },
      { prompt: "How do I oil a bicycle chain?", should_trigger: false },
    ],
    models: ["sim-b/steady"],
    judge: "sim-b/steady",
  },
});
if (error) throw new Error(`${error.code}: ${error.detail}`);

const params = { path: { run_id: run.id } };
const { response } = await api.GET("/v1/runs/{run_id}/events", { params, parseAs: "stream" });
const messages = response.body!.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
for await (const message of messages) {
  const event: RunEvent = JSON.parse(message.data);
  if (event.type === "trial.finished") console.log(`${event.case_key}: ${event.cell.state}`);
}

const { data: ended } = await api.GET("/v1/runs/{run_id}", { params });
const discovery = ended?.report?.scores.discovery_fidelity;
console.log(`${ended?.report?.result}${ended?.simulated ? " (simulated)" : ""}: discovery ${discovery?.value}, n = ${discovery?.n}`);
