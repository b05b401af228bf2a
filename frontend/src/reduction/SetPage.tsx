import { useCallback, useState } from "react";
import { getRollouts, getSet, reviewSet, setFileUrl } from "../api/reduction";
import type { Schemas } from "../api/types";
import { useAction } from "../api/useAction";
import { refreshLive, useLive, valueOf } from "../api/useLive";
import { Link } from "../routing/Link";
import { setLink } from "../routing/links";
import { navigate } from "../routing/location";
import { Advice } from "../text/Advice";
import { bytes, count, plural } from "../text/format";
import { Logged } from "../text/Logged";
import { Sentence } from "../text/Sentence";
import { Moment } from "../text/times";
import { Awaited, Notice } from "../ui/feedback";
import { Failure } from "../ui/forms";
import { Icon } from "../ui/Icon";
import { Card, Facts } from "../ui/layout";
import { PageHeading } from "../ui/PageHeading";
import { useCan } from "../ui/session";
import { useTitle } from "../ui/useTitle";
import { WatchButton } from "./alerting";
import { HostsTable, WithdrawButton } from "./Hosts";
import { LeftOutCard } from "./LeftOutCard";
import { percent, saved, toggled } from "./model";
import { RolloutButton } from "./RolloutButton";
import { SetStatus } from "./SetsCard";
import { Steps, Task } from "./Steps";

export function SetPage({ id }: { id: number }) {
  useTitle(`Template set ${id}`);
  const answer = useLive(
    useCallback((signal: AbortSignal) => getSet(id, signal), [id]),
    30,
  );
  return (
    <div className="page compact live reduction">
      <Awaited answer={answer}>{(set) => <Contents set={set} />}</Awaited>
    </div>
  );
}

function Contents({ set }: { set: Schemas["SetDetail"] }) {
  const { id, templates, history, predicted } = set;
  const isAdmin = useCan("administer");
  const [dropped, setDropped] = useState<string[]>([]);
  const review = useAction();
  const hosts = valueOf(useLive(getRollouts))?.hosts ?? [];
  const offered = hosts.filter(({ offer }) => offer?.set === id);
  const concerned = hosts.filter(
    (it) => offered.includes(it) || (it.sealed?.set === id && it.sealed.act !== "unload"),
  );
  const kept = templates.length - dropped.length;
  async function approve() {
    const approved = await reviewSet(id, dropped);
    if (approved.id === id) refreshLive();
    else navigate(setLink(approved.id));
  }
  const actions = (
    <>
      <a className="button" href={setFileUrl(id)} download>
        <Icon name="download" />
        Download
      </a>
      {set.reviewed_at && <WatchButton subject={{ set: id }} reasons={set.alert_on} />}
      {isAdmin &&
        (set.reviewed_at && dropped.length === 0 ? (
          <RolloutButton set={set} hosts={hosts} />
        ) : (
          <button
            className="button primary"
            disabled={review.busy || kept === 0}
            onClick={() => review.run(approve)}
          >
            Approve {plural(kept, "template")}
            {dropped.length > 0 && " as a new set"}
          </button>
        ))}
    </>
  );
  return (
    <>
      <PageHeading
        title={<Sentence text={set.name} />}
        parent={{ name: "Template sets", to: "/reduction?view=sets" }}
        actions={actions}
      >
        <SetStatus set={set} />
        Set {id}
      </PageHeading>
      <Failure message={review.error?.message} />
      {!set.reviewed_at && (
        <Notice tone="accent">
          <p>
            Keep only loops that you know to be this program’s normal work. Their calls will be
            logged as one record a round, and shown as reconstructed.
          </p>
        </Notice>
      )}
      {set.warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          <Advice text={warning} />
        </Notice>
      ))}
      {predicted && (
        <Facts
          as="figures"
          of={{
            "Events learned from": count(predicted.events),
            "Predicted records": count(predicted.records),
            "At best, merged": count(predicted.records_merged),
            "Predicted saving": `${saved(predicted.bytes_saved)} (${percent(predicted.bytes_saved / predicted.bytes)})`,
          }}
        />
      )}
      {concerned.length > 0 && (
        <Card
          title="Rollout"
          hint="What a host has loaded is read from the acts that it sealed."
          action={isAdmin && offered.length > 1 && <WithdrawButton hosts={offered} />}
        >
          <HostsTable hosts={concerned} empty="" />
        </Card>
      )}
      {templates.map((it) => (
        <Card
          key={it.id}
          title="Template"
          subject={<Task {...it} />}
          hint={
            <>
              <span className="mono">{it.id.slice(0, 12)}</span> · {plural(it.steps, "step")}
              {it.instances !== null &&
                ` · seen ${plural(it.instances, "time")}, in ${percent(it.probability)} of its task’s rounds`}
            </>
          }
          action={
            isAdmin && (
              <label className="check">
                <input
                  type="checkbox"
                  checked={!dropped.includes(it.id)}
                  onChange={() => setDropped(toggled(dropped, it.id))}
                />
                Keep
              </label>
            )
          }
        >
          {!dropped.includes(it.id) && <Steps template={it} />}
        </Card>
      ))}
      <LeftOutCard tasks={set.tasks} />
      <Card title="Origin">
        <div className="card-body">
          <Facts
            of={{
              "Learned from": history && (
                <Logged
                  variant="prose"
                  text={`${history.host}, from ${history.start ?? "its start"} to ${history.end ?? "its end"}`}
                />
              ),
              "Cut from": set.parent && <Link to={setLink(set.parent)}>Set {set.parent}</Link>,
              Stored: <Signed at={set.created_at} by={set.created_by} />,
              Approved: set.reviewed_at && (
                <Signed at={set.reviewed_at} by={set.reviewed_by ?? ""} />
              ),
              "Kernel memory": bytes(set.memory),
              "SHA-256": <Logged text={set.sha256} />,
            }}
          />
        </div>
      </Card>
    </>
  );
}

function Signed({ at, by }: { at: string; by: string }) {
  return (
    <span>
      <Moment at={at} /> by <Logged variant="prose" text={by} />
    </span>
  );
}
