import type { ReactNode } from "react";
import { useAction } from "../api/useAction";
import { CodeBlock } from "./CodeBlock";
import { Buttons, Dialog, Form, type Typed } from "./forms";

interface AskProps {
  title: string;
  verb: string;
  onSubmit: (typed: Typed) => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** Asks for fields, or just for consent. `onSubmit` closes it, or shows what comes next. */
export function Ask({ title, verb, onSubmit, onClose, children }: AskProps) {
  const action = useAction();
  return (
    <Dialog title={title} onClose={onClose}>
      <Form action={action} onSubmit={onSubmit}>
        {children}
        <Buttons verb={verb} action={action} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}

interface ShownOnceProps {
  title: string;
  secret: string;
  onClose: () => void;
  children: ReactNode;
}

export function ShownOnce({ title, secret, onClose, children }: ShownOnceProps) {
  return (
    <Dialog title={title} onClose={onClose}>
      <p>Copy it now: it is not shown again.</p>
      <CodeBlock text={secret} />
      {children}
      <div className="row dialog-actions">
        <button className="button primary" onClick={onClose}>
          Done
        </button>
      </div>
    </Dialog>
  );
}
