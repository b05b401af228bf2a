import { useState } from "react";
import { addChannel } from "../api/alerts";
import type { Schemas } from "../api/types";
import { AskButton } from "../ui/AskButton";
import { typedList } from "../ui/fields";
import { Choice, Field, type Typed } from "../ui/forms";
import { Options, PrivateAuthority } from "./destinations";

type Kind = Schemas["Channel"]["kind"];
type Level = Schemas["Channel"]["minimum_verdict"];

export const KINDS: Record<Kind, string> = {
  webhook: "Webhook",
  email: "E-mail",
  syslog: "Syslog",
};
export const LEVELS: Record<Level, string> = {
  warning: "all alerts and warnings",
  gaps: "all alerts",
  suspicious: "suspicious or tampered",
  tampered: "only tampered",
};

function target(kind: Kind, typed: Typed): Schemas["ChannelRequest"]["target"] {
  const optional = (name: string) => typed(name) || null;
  const trust = { ca_certificate: optional("authority") };
  if (kind === "webhook") return { kind, url: typed("url"), secret: optional("secret"), ...trust };
  const server = { host: typed("host"), port: Number(typed("port")) || null, ...trust };
  if (kind === "syslog") {
    return {
      kind,
      ...server,
      transport: typed("transport") as Schemas["SyslogTarget"]["transport"],
    };
  }
  return {
    kind,
    ...server,
    security: typed("security") as Schemas["EmailTarget"]["security"],
    sender: typed("sender"),
    recipients: typedList(typed("recipients")),
    username: optional("username"),
    password: optional("secret"),
  };
}

export function AddChannelButton() {
  const [kind, setKind] = useState<Kind>("webhook");
  const add = (typed: Typed) =>
    addChannel({
      name: typed("name"),
      minimum_verdict: typed("level") as Level,
      target: target(kind, typed),
    });
  return (
    <AskButton
      label="Add a channel…"
      look="primary"
      title="Add a delivery channel"
      verb="Add the channel"
      onSubmit={add}
    >
      <div className="field-columns">
        <Field label="Name" name="name" required maxLength={64} placeholder="on-call" />
        <Choice label="Kind" value={kind} onChange={(event) => setKind(event.target.value as Kind)}>
          <Options labels={KINDS} />
        </Choice>
      </div>
      <Choice label="What it is sent" name="level">
        <Options labels={LEVELS} />
      </Choice>
      <TargetFields key={kind} kind={kind} />
      <PrivateAuthority />
    </AskButton>
  );
}

function TargetFields({ kind }: { kind: Kind }) {
  const secret = { name: "secret", type: "password", autoComplete: "new-password" };
  if (kind === "webhook") {
    return (
      <>
        <Field label="URL" name="url" type="url" required hint="Its path is never shown again." />
        <Field
          label="Signing secret"
          {...secret}
          hint="Optional. It lets the receiver check each request."
        />
      </>
    );
  }
  return (
    <>
      <div className="field-columns">
        <Field label="Server" name="host" required />
        <Field label="Port" name="port" type="number" min={1} max={65535} placeholder="The usual" />
        {kind === "syslog" ? (
          <Choice label="Transport" name="transport">
            <Options labels={{ tls: "TLS", tcp: "TCP", udp: "UDP" }} />
          </Choice>
        ) : (
          <Choice label="Security" name="security">
            <Options labels={{ starttls: "STARTTLS", tls: "TLS", none: "None" }} />
          </Choice>
        )}
      </div>
      {kind === "email" && (
        <>
          <div className="field-columns">
            <Field label="From" name="sender" required />
            <Field label="To" name="recipients" required hint="One or more addresses." />
          </div>
          <div className="field-columns">
            <Field label="User name" name="username" hint="If the server asks for one." />
            <Field label="Password" {...secret} />
          </div>
        </>
      )}
    </>
  );
}
