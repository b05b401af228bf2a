import { useState } from "react";
import { getOidc, removeOidc, setOidc } from "../api/people";
import type { OidcSetup, Role } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { CodeBlock } from "../ui/CodeBlock";
import { Ask } from "../ui/dialogs";
import { Awaited } from "../ui/feedback";
import { Field, type Typed } from "../ui/forms";
import { Card, Facts } from "../ui/layout";
import { ROLE_NAMES } from "./roles";

// Not a comma, which the names of LDAP groups contain.
const SEPARATOR = ";";
const GROUP_LABELS: Record<Role, string> = {
  admin: "Admins’ groups",
  analyst: "Analysts’ groups",
  auditor: "Auditors’ groups",
};

export function OidcCard({ onChange }: { onChange: () => void }) {
  const answer = useAnswer(getOidc);
  const [step, setStep] = useState<"edit" | "remove">();
  const setup = answer.state === "ready" ? answer.value : undefined;
  const close = () => setStep(undefined);
  function finish() {
    close();
    answer.retry();
    onChange();
  }
  return (
    <Card
      title="Single sign-on"
      hint="People sign in at your OpenID Connect provider, and their groups decide their role."
      action={
        setup && (
          <div className="row">
            {setup.provider && (
              <button className="button" onClick={() => setStep("remove")}>
                Remove
              </button>
            )}
            <button className="button" onClick={() => setStep("edit")}>
              {setup.provider ? "Edit" : "Set up"}
            </button>
          </div>
        )
      }
    >
      <Awaited answer={answer}>{(ready) => <Summary {...ready} />}</Awaited>
      {step === "edit" && setup && <ProviderDialog {...setup} onSaved={finish} onClose={close} />}
      {step === "remove" && (
        <Ask
          title="Remove single sign-on?"
          verb="Remove"
          onSubmit={() => removeOidc().then(finish)}
          onClose={close}
        >
          <p>Everyone who signs in there is signed out, and their API tokens are revoked.</p>
        </Ask>
      )}
    </Card>
  );
}

function Summary({ provider, redirect_uri }: OidcSetup) {
  if (!provider) return <p className="card-body muted">No provider is set up.</p>;
  const groups = ROLE_NAMES.map((role): [string, string] => [
    GROUP_LABELS[role],
    provider.groups[role].join(`${SEPARATOR} `),
  ]);
  return (
    <div className="card-body">
      <Facts
        of={{
          Provider: provider.label,
          Issuer: <code>{provider.issuer}</code>,
          "Client ID": <code>{provider.client_id}</code>,
          "Redirect URI": <code>{redirect_uri}</code>,
          "Groups claim": <code>{provider.groups_claim}</code>,
          ...Object.fromEntries(groups),
        }}
      />
    </div>
  );
}

type DialogProps = OidcSetup & { onSaved: () => void; onClose: () => void };

function ProviderDialog({ provider, redirect_uri, onSaved, onClose }: DialogProps) {
  async function save(typed: Typed) {
    const groups = (role: Role) =>
      typed(role)
        .split(SEPARATOR)
        .map((group) => group.trim())
        .filter(Boolean);
    await setOidc({
      issuer: typed("issuer"),
      client_id: typed("client_id"),
      client_secret: typed("client_secret") || undefined,
      label: typed("label"),
      scopes: typed("scopes"),
      groups_claim: typed("groups_claim"),
      groups: { admin: groups("admin"), analyst: groups("analyst"), auditor: groups("auditor") },
    });
    onSaved();
  }
  const field = (name: "issuer" | "client_id" | "label" | "scopes" | "groups_claim") => ({
    name,
    defaultValue: provider?.[name],
  });
  return (
    <Ask title="Single sign-on" verb="Check and save" onSubmit={save} onClose={onClose}>
      <p>Register a web application at the provider, with this redirect URI:</p>
      <CodeBlock text={redirect_uri} />
      <Field label="Issuer" placeholder="https://login.example.org" required {...field("issuer")} />
      <div className="field-columns">
        <Field label="Client ID" required {...field("client_id")} />
        <Field
          label="Client secret"
          name="client_secret"
          type="password"
          autoComplete="new-password"
          placeholder={provider?.has_client_secret ? "Unchanged" : "None, for a public client"}
        />
      </div>
      <div className="field-columns">
        {ROLE_NAMES.map((role) => (
          <Field
            key={role}
            label={GROUP_LABELS[role]}
            name={role}
            defaultValue={provider?.groups[role].join(`${SEPARATOR} `)}
          />
        ))}
      </div>
      <p className="muted small">
        Separate groups with a semicolon. Someone in none of them cannot sign in.
      </p>
      <div className="field-columns">
        <Field label="Groups claim" placeholder="groups" {...field("groups_claim")} />
        <Field label="Scopes" placeholder="openid profile email" {...field("scopes")} />
        <Field label="Name on the button" placeholder="single sign-on" {...field("label")} />
      </div>
    </Ask>
  );
}
