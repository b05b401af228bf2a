import { display } from "./display";

/** A query clause that matches exactly this value. */
export function clause(field: string, value: string): string {
  const name = display(field).replace(/[ ():<>"*{}]/g, "\\$&");
  return `${name}:"${display(value).replaceAll('"', '\\"')}"`;
}
