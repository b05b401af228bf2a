import { serverNow } from "../api/serverClock";
import { brief, toSecond } from "./format";

export function Moment({ at }: { at: string }) {
  return <time dateTime={at}>{toSecond(at)} UTC</time>;
}

export function Ago({ at, now = serverNow() }: { at: string; now?: number }) {
  const seconds = Math.max(Math.round((now - Date.parse(at)) / 1000), 0);
  return (
    <time dateTime={at} title={`${toSecond(at)} UTC`}>
      {brief(seconds)} ago
    </time>
  );
}
