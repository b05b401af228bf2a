import { useState } from "react";
import { IconButton } from "./IconButton";

/** Our own text, such as a command or audit rules, ready to be copied. Not for logged text. */
export function CodeBlock({ text, label = "Copy" }: { text: string; label?: string }) {
  const [copied, setCopied] = useState(false);
  async function copy() {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return (
    <div className="code-block copyable">
      <pre>{text}</pre>
      {isSecureContext && (
        <IconButton
          compact
          icon={copied ? "check" : "copy"}
          label={copied ? "Copied" : label}
          onClick={() => void copy()}
        />
      )}
    </div>
  );
}
