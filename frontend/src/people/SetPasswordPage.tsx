import { setPassword } from "../api/people";
import type { Schemas, Session } from "../api/types";
import { useAction } from "../api/useAction";
import logo from "../ui/logo.svg";
import { Failure, Form } from "../ui/forms";
import { useTitle } from "../ui/useTitle";
import { NewPassword, typedPassword } from "./NewPassword";
import { ROLES } from "./roles";

interface Props {
  code: string;
  invitee: Schemas["Invitee"];
  onSignedIn: (session: Session) => void;
}

export function SetPasswordPage({ code, invitee: { name, role }, onSignedIn }: Props) {
  useTitle("Choose a password");
  const action = useAction();
  return (
    <main className="card entrance stack">
      <img src={logo} alt="" />
      <h1>Choose a password</h1>
      <p>
        Your name in Sealtrace is <strong>{name}</strong>. {role && ROLES[role]}
      </p>
      <Failure message={action.error?.message} />
      <Form
        action={action}
        onSubmit={async (typed) =>
          onSignedIn(await setPassword({ code, password: typedPassword(typed) }))
        }
      >
        <NewPassword user={name} />
        <button className="button primary" disabled={action.busy}>
          Save and sign in
        </button>
      </Form>
    </main>
  );
}
