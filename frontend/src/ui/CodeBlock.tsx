import { useState } from "react";
import { Icon } from "./Icon";
import { IconButton } from "./IconButton";

interface Props {
  text: string;
  label?: string;
  /** Copying is the page's next step, so it gets a whole button. */
  prominent?: boolean;
}

/** Our own text, such as a command or audit rules, ready to be copied. Not for logged text. */
export function CodeBlock({ text, label = "Copy", prominent }: Props) {
  const [copied, setCopied] = useState(false);
  async function copy() {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  const [icon, name] = copied ? (["check", "Copied"] as const) : (["copy", label] as const);
  return (
    <>
      <div className="code-block copyable">
        <pre>{text}</pre>
        {isSecureContext && !prominent && (
          <IconButton compact icon={icon} label={name} onClick={() => void copy()} />
        )}
      </div>
      {isSecureContext && prominent && (
        <div>
          <button className="button primary" autoFocus onClick={() => void copy()}>
            <Icon name={icon} />
            {name}
          </button>
        </div>
      )}
    </>
  );
}
