/** Reading ECS documents, whose fields differ from event to event. */
import type { EventDocument } from "../api/types";

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

/** Every field by its dotted name, with its values as text. */
export function flatten(event: EventDocument): Map<string, string[]> {
  const fields = new Map<string, string[]>();
  function visit(name: string, value: unknown): void {
    if (Array.isArray(value)) {
      for (const item of value) visit(name, item);
    } else if (isObject(value)) {
      for (const [key, item] of Object.entries(value)) visit(name ? `${name}.${key}` : key, item);
    } else if (value !== null) {
      const values = fields.get(name) ?? [];
      values.push(typeof value === "string" ? value : JSON.stringify(value));
      fields.set(name, values);
    }
  }
  visit("", event);
  return fields;
}

/** The log's own pairs and our bookkeeping, which lists put after the ECS fields. */
export function isRaw(field: string): boolean {
  return /^(auditd|sealtrace)\./.test(field);
}

/** What lists and headings say about an event. */
export function summarise(event: EventDocument) {
  const fields = flatten(event);
  const first = (name: string) => fields.get(name)?.[0];
  return {
    fields,
    id: first("event.id") ?? "",
    time: first("@timestamp") ?? "",
    message: first("message") ?? first("event.action") ?? "",
    failed: first("event.outcome") === "failure",
    reconstructed: first("sealtrace.reconstructed") === "true",
    end: first("event.end") ?? "",
    template: first("sealtrace.template") ?? "",
    original: fields.get("event.original") ?? [],
    host: first("host.name"),
    user: first("user.name") ?? first("user.id"),
    process: first("process.name"),
    pid: first("process.pid"),
    path: first("file.path"),
    observedFrom: first("sealtrace.observed_from"),
    masked: first("sealtrace.masked") === "true",
    inGraph: fields.has("process.entity_id"),
  };
}
