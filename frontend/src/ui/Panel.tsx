import type { ReactNode } from "react";
import { IconButton } from "./IconButton";
import { useShortcut } from "./useShortcut";

interface Props {
  title: string;
  onClose: () => void;
  onBack?: () => void;
  children: ReactNode;
}

/** Details beside a workspace. It leaves the focus alone, so arrow keys keep walking the list. */
export function Panel({ title, onClose, onBack, children }: Props) {
  useShortcut("Escape", onBack ?? onClose);
  return (
    <aside className="panel" aria-label={title}>
      <header>
        {onBack && <IconButton compact icon="backward" label="Back" onClick={onBack} />}
        <h2 className="grow">{title}</h2>
        <IconButton icon="close" label="Close" onClick={onClose} />
      </header>
      <div className="scroll">{children}</div>
    </aside>
  );
}
