import { useState, type ReactNode } from "react";
import { createEnrolmentToken, getHosts } from "../api/fleet";
import type { Schemas } from "../api/types";
import { useAction } from "../api/useAction";
import { refreshLive, useLive, valueOf } from "../api/useLive";
import { Link } from "../routing/Link";
import { hostLink } from "../routing/links";
import { plural } from "../text/format";
import { Logged } from "../text/Logged";
import { Moment } from "../text/times";
import { CodeBlock } from "../ui/CodeBlock";
import { Badge, Notice } from "../ui/feedback";
import { HoursChoice } from "../ui/fields";
import { Failure, Field, Form, type Typed } from "../ui/forms";
import { Icon } from "../ui/Icon";
import { PageHeading } from "../ui/PageHeading";
import { useTitle } from "../ui/useTitle";
import { EnrolmentTokensCard } from "./EnrolmentTokensCard";
import { Status } from "./status";
import "./fleet.css";

type Made = Schemas["EnrolmentToken"];

export function AddHostPage() {
  useTitle("Add a host");
  // The token is a secret, so it alone is not kept in the URL.
  const [made, setMade] = useState<Made>();
  return (
    <div className="page compact live">
      <PageHeading title="Add a host" parent={{ name: "Fleet", to: "/fleet" }} />
      <ol className="card steps">
        <Step title="Make a token">
          {made ? (
            <div className="row spread">
              <p>
                Token {made.id} enrols {plural(made.uses, "host")} until{" "}
                <Moment at={made.expires_at} />.
              </p>
              <button className="button compact" onClick={() => setMade(undefined)}>
                Make another
              </button>
            </div>
          ) : (
            <TokenForm onMade={setMade} />
          )}
        </Step>
        <Step title="Paste one command on the host">{made && <Commands {...made} />}</Step>
        <Step title="Watch it arrive">{made && <Arrivals token={made.id} />}</Step>
      </ol>
      <EnrolmentTokensCard />
    </div>
  );
}

function Step({ title, children }: { title: string; children: ReactNode }) {
  return (
    <li className={children ? "stack" : "stack muted"}>
      <h2>{title}</h2>
      {children}
    </li>
  );
}

function TokenForm({ onMade }: { onMade: (made: Made) => void }) {
  const action = useAction();
  async function make(typed: Typed) {
    const limits = { uses: Number(typed("uses")), expires_in_seconds: Number(typed("seconds")) };
    onMade(await createEnrolmentToken({ ...limits, note: typed("note") }));
    refreshLive();
  }
  return (
    <Form action={action} onSubmit={make}>
      <div className="token-fields">
        <Field
          label="Hosts it may enrol"
          name="uses"
          type="number"
          min={1}
          defaultValue={1}
          required
        />
        <HoursChoice label="Expires in" hours={[1, 24, 168, 720, 8760]} initial={24} />
        <Field label="Note" name="note" placeholder="What it is for (optional)" maxLength={500} />
        <button className="button primary" disabled={action.busy}>
          Make the token
        </button>
      </div>
      <Failure message={action.error?.message} />
    </Form>
  );
}

function Commands({ command, token }: Made) {
  const server = /https?:\/\/[^\s/'"]+/.exec(command ?? "")?.[0] ?? location.origin;
  const isLocal = /^https?:\/\/(localhost|127\.[\d.]+|\[::1\])(:\d+)?$/.test(server);
  // Through a pipe, as auditd and sudo would log a token among the arguments.
  const enrol = `sealtrace-agent enrol --server '${server}' --token-file /dev/stdin`;
  const manual = `echo ${token} | sudo ${enrol} && sudo systemctl restart sealtrace-agent`;
  return (
    <>
      <p className="muted">
        It installs the agent, enrols the host and starts sealing. Copy it now: the token is not
        shown again.
      </p>
      {command && <CodeBlock text={command} label="Copy the command" prominent />}
      <p className="muted">
        To capture with the eBPF probe in place of auditd (Linux 6.1 or later), first run{" "}
        <code className="inline-code">export SEALTRACE_SOURCE=probe</code>.
      </p>
      {isLocal && (
        <Notice tone="warning">
          <p>
            Only this machine can reach <code>{server}</code>. For other hosts, serve on an address
            that they can reach, give it as the <Link to="/settings">public address</Link>, and make
            another token.
          </p>
        </Notice>
      )}
      <details open={!command}>
        <summary>If the agent is already installed</summary>
        <CodeBlock text={manual} label="Copy the enrol command" />
      </details>
    </>
  );
}

function Arrivals({ token }: { token: number }) {
  const hosts = valueOf(useLive(getHosts, 1))?.hosts.filter((host) => host.token_id === token);
  return (
    <ul className="stack" aria-label="New hosts" aria-live="polite">
      {!hosts?.length && (
        <li className="row muted">
          <span className="spinner" />
          Waiting for a host to enrol…
        </li>
      )}
      {hosts?.map(({ log, name, blocks, status }) => (
        <li key={log} className="row">
          <Link to={hostLink(log)}>
            <strong>
              <Logged variant="prose" text={name} />
            </strong>
          </Link>
          <Done>Enrolled</Done>
          {blocks > 0 && <Done>First block verified</Done>}
          <Status of={status} />
        </li>
      ))}
    </ul>
  );
}

function Done({ children }: { children: string }) {
  return (
    <Badge tone="good">
      <Icon name="check" />
      {children}
    </Badge>
  );
}
