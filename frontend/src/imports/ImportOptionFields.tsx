import type { ChangeEvent } from "react";
import type { ImportOptions } from "../api/types";

interface Props {
  options: ImportOptions;
  onChange: (options: ImportOptions) => void;
}

export function ImportOptionFields({ options, onChange }: Props) {
  function field(name: keyof ImportOptions) {
    return {
      className: "input",
      value: options[name] ?? "",
      onChange: (event: ChangeEvent<HTMLInputElement | HTMLSelectElement>) =>
        onChange({ ...options, [name]: event.target.value }),
    };
  }
  return (
    <>
      <label className="field">
        <span>Host</span>
        <input placeholder="As the log names it" spellCheck={false} {...field("host")} />
      </label>
      <div className="field-pair">
        <label className="field">
          <span>Time zone</span>
          <input list="time-zones" placeholder="Such as Europe/Berlin" {...field("timezone")} />
        </label>
        <label className="field">
          <span>Date order</span>
          <select {...field("date_order")}>
            <option value="">Work it out from the file</option>
            <option value="dmy">Day, month, year</option>
            <option value="mdy">Month, day, year</option>
            <option value="ymd">Year, month, day</option>
          </select>
        </label>
        <p className="muted small">
          Only the output of <code>ausearch -i</code> needs these two. The report says what was
          assumed.
        </p>
      </div>
      <datalist id="time-zones">
        {["UTC", ...Intl.supportedValuesOf("timeZone")].map((zone, position) => (
          <option key={position} value={zone} />
        ))}
      </datalist>
    </>
  );
}
