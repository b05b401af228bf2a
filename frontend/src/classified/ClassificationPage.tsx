import { getClassifications, removeClassification } from "../api/classified";
import { useLive } from "../api/useLive";
import { Link } from "../routing/Link";
import { diffusionLink } from "../routing/links";
import { amend, navigate, useParameters } from "../routing/location";
import { Logged } from "../text/Logged";
import { Moment } from "../text/times";
import { AskButton } from "../ui/AskButton";
import { Awaited, State } from "../ui/feedback";
import { Icon } from "../ui/Icon";
import { Card } from "../ui/layout";
import { PageHeading } from "../ui/PageHeading";
import { Segmented } from "../ui/Segmented";
import { useCan } from "../ui/session";
import { useTitle } from "../ui/useTitle";
import { EscapeAlerts } from "./alerting";
import { spreadInWords } from "./ClassifiedSummary";
import { ChangeButton } from "./ClassifyButton";
import { Copies } from "./Copies";
import { WithProof } from "./evidence";
import type { Classification } from "./model";

const VIEWS = [
  { value: "ever", label: "Ever", hint: "All that held the data at some time" },
  { value: "current", label: "Current", hint: "Without what has ended, or was deleted or emptied" },
] as const;

export function ClassificationPage({ id }: { id: number }) {
  return (
    <WithProof>
      <Awaited answer={useLive(getClassifications, 3)}>
        {({ classifications }) => {
          const found = classifications.find((it) => it.id === id);
          return found ? (
            <Details classification={found} />
          ) : (
            <State icon="diffusion" tone="neutral" title="These files are not classified now">
              <Link to="/classified?alerts=all">See the classified files, and all alerts</Link>
            </State>
          );
        }}
      </Awaited>
    </WithProof>
  );
}

function Details({ classification }: { classification: Classification }) {
  const { id, label, pattern, host, folders, peers, tally } = classification;
  useTitle(label);
  const view = useParameters().get("view") === "current" ? "current" : "ever";
  const canChange = useCan("investigate");
  const isOneFile = tally?.originals && !/[*?]|\/$/.test(pattern);
  return (
    <>
      <PageHeading
        title={<Logged variant="prose" text={label} />}
        parent={{ name: "Diffusion", to: "/classified" }}
        actions={
          canChange && (
            <>
              <ChangeButton classification={classification} />
              <Remove id={id} />
            </>
          )
        }
      >
        <span>
          <Logged text={pattern} /> on {host ? <Logged variant="prose" text={host} /> : "any host"}{" "}
          · permitted folders: <Listed places={folders} /> · permitted peers:{" "}
          <Listed places={peers} />
        </span>
      </PageHeading>
      <EscapeAlerts classification={id} />
      <Card
        title="Copies"
        hint={`${spreadInWords(tally)}. Choose a row to see how the data got there.`}
        action={
          <>
            <Segmented
              label="View"
              value={view}
              options={VIEWS}
              onChange={(value) => amend({ view: value })}
            />
            {Boolean(isOneFile) && (
              <Link className="button" to={diffusionLink(pattern, host, view)}>
                <Icon name="trace" />
                Draw the graph
              </Link>
            )}
          </>
        }
      >
        <Copies
          classification={id}
          view={view}
          revision={JSON.stringify([folders, peers, tally])}
        />
      </Card>
      <p className="muted small">
        Classified by <Logged variant="prose" text={classification.created_by} /> at{" "}
        <Moment at={classification.created_at} />. A path shows that data could have flowed: a
        process is taken to pass on all that it has read.
      </p>
    </>
  );
}

function Listed({ places }: { places: string[] }) {
  return places.length ? <Logged text={places.join(", ")} limit={200} /> : "none";
}

function Remove({ id }: { id: number }) {
  return (
    <AskButton
      label="Remove…"
      title="Stop watching these files"
      verb="Remove"
      onSubmit={() => removeClassification(id).then(() => navigate("/classified"))}
    >
      <p>Their escapes will raise no more alerts. The alerts so far, and the evidence, stay.</p>
    </AskButton>
  );
}
