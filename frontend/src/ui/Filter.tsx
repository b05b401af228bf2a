import { useEffect, useRef } from "react";
import { amend, useParameters } from "../routing/location";
import { Logged } from "../text/Logged";
import { Icon } from "./Icon";

interface Props {
  label: string;
  parameter: string;
  /** Other parameters that a new filter makes meaningless, such as the page. */
  resets: string;
}

/** A filter that lives in the URL, and is applied on Enter or on leaving it. */
export function TextFilter({ label, parameter, resets }: Props) {
  const value = useParameters().get(parameter) ?? "";
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (input.current) input.current.value = value;
  }, [value]);
  function apply() {
    const typed = input.current?.value.trim() ?? "";
    if (typed !== value) amend({ [parameter]: typed, [resets]: null });
  }
  return (
    <input
      ref={input}
      className="input"
      type="search"
      aria-label={label}
      placeholder={label}
      onBlur={apply}
      onChange={(event) => event.target.value === "" && apply()}
      onKeyDown={(event) => event.key === "Enter" && apply()}
    />
  );
}

export function ChoiceFilter({ label, parameter, resets, choices }: Props & { choices: string[] }) {
  return (
    <select
      className="input"
      aria-label={label}
      value={useParameters().get(parameter) ?? ""}
      onChange={(event) => amend({ [parameter]: event.target.value, [resets]: null })}
    >
      <option value="">Any {label.toLowerCase()}</option>
      {choices.map((choice) => (
        <option key={choice}>{choice}</option>
      ))}
    </select>
  );
}

/** Links set the `log` filter; this shows it, and takes it off. */
export function LogFilter({ resets }: { resets: string }) {
  const log = useParameters().get("log");
  if (!log) return null;
  return (
    <button
      className="button"
      title="Remove this filter"
      onClick={() => amend({ log: null, [resets]: null })}
    >
      Log <Logged text={log.slice(0, 12)} />
      <Icon name="close" />
    </button>
  );
}
