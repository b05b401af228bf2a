import { useEffect, useRef } from "react";
import type { Parameters } from "../api/address";
import type { ExhibitPreview } from "../api/exhibits";
import { serverNow } from "../api/serverClock";
import { amend } from "../routing/location";
import { pinned, type Range } from "../search/time/range";
import { TimePicker } from "../search/time/TimePicker";
import type { Source } from "./choice";

interface Props {
  range: Source & { kind: "range" };
  /** Absent while there is no preview. */
  log: ExhibitPreview["logs"][number] | undefined;
}

function choose(ends: Parameters) {
  const cleared = { from: null, to: null, first: null, last: null, offset: null };
  amend({ ...cleared, ...ends }, { replace: false });
}

/** "The last hour" must be the same hour in the exhibit as in its preview. */
function chooseTimes({ from, to }: Range) {
  choose({ ...pinned({ from, to: to || (from && "now") }, serverNow()) });
}

export function RangeCard({ range, log }: Props) {
  return (
    <section className="card card-body row exhibit-range" aria-label="Range">
      <div className="row">
        By time
        <TimePicker range={{ from: range.from ?? "", to: range.to ?? "" }} onChange={chooseTimes} />
      </div>
      <form
        className="row"
        onSubmit={(event) => {
          event.preventDefault();
          choose(Object.fromEntries(new FormData(event.currentTarget)) as Parameters);
        }}
      >
        or from record <End name="first" label="First record" at={range.first ?? log?.first} /> to{" "}
        <End name="last" label="Last record" at={range.last ?? log?.last} />
        <button className="button">Use these records</button>
      </form>
    </section>
  );
}

function End({ name, label, at }: { name: string; label: string; at: number | null | undefined }) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (input.current) input.current.value = String(at ?? "");
  }, [at]);
  return (
    <input ref={input} className="input" type="number" name={name} aria-label={label} min={0} />
  );
}
