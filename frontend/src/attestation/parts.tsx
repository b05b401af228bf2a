import { getPolicy, setPolicy, type CoreRun, type Policy } from "../api/attestation";
import { assurance } from "../events/assurance";
import { LoggedLines } from "../text/Logged";
import { AskButton } from "../ui/AskButton";
import { Badge, type Tone } from "../ui/feedback";
import { Icon } from "../ui/Icon";
import { useCan } from "../ui/session";

const STATES: Record<CoreRun["state"], [Tone, name: string]> = {
  attested: ["neutral", "Quote accepted"],
  pending: ["warning", "Not proved yet"],
  refused: ["suspect", "Quote refused"],
  unattested: ["neutral", "No quote"],
};

export function RunState({ of }: { of: CoreRun }) {
  const [tone, name] = STATES[of.state];
  return <Badge tone={tone}>{name}</Badge>;
}

export function needsALook(run: CoreRun | null | undefined): run is CoreRun {
  return !!run && (run.state === "pending" || run.state === "refused" || run.warning !== null);
}

/** For a narrow column: the level as the command line names it, and whether a quote is in doubt. */
export function Level({ level, run }: { level: string; run?: CoreRun | null }) {
  const { meaning, tone, icon } = assurance(level);
  if (needsALook(run)) {
    const [doubt, name] = STATES[run.state];
    return (
      <span
        className="host-status"
        data-tone={run.state === "attested" ? "warning" : doubt}
        title={run.warning ?? run.explanation}
      >
        <Icon name="alert" />
        {level}
        <span className="visually-hidden">: {run.warning ?? name}</span>
      </span>
    );
  }
  if (level !== "sgx") {
    return (
      <span className="muted" title={meaning}>
        {level}
      </span>
    );
  }
  return (
    <span className="host-status" data-tone={tone} title={meaning}>
      <Icon name={icon} />
      {level}
    </span>
  );
}

interface Remedy {
  label: string;
  list: "measurements" | "tcb_statuses" | "advisories";
  values: string[];
  caution: string;
}

/** What the policy would have to accept next, for a quote that only the policy holds back. */
function remedyOf({ reason, quote }: CoreRun): Remedy | undefined {
  if (reason === "unknown-measurement" && quote?.enclave) {
    return {
      label: "Accept this enclave",
      list: "measurements",
      values: [quote.enclave.mrenclave],
      caution:
        "An intruder can get a true quote for an enclave of their own. Accept this measurement only if it is the one that your own build printed.",
    };
  }
  if (reason === "tcb-status" && quote?.tcb_status) {
    return {
      label: "Accept this status",
      list: "tcb_statuses",
      values: [quote.tcb_status],
      caution:
        "Intel rates this platform below UpToDate. Updating its firmware is safer than accepting that.",
    };
  }
  if (reason !== "advisory" || !quote) return;
  return {
    label: "Accept these advisories",
    list: "advisories",
    values: quote.advisories,
    caution: "Read each at Intel first: some let root on the host read an enclave’s keys.",
  };
}

export function AcceptButton({ run }: { run: CoreRun }) {
  const remedy = remedyOf(run);
  if (!useCan("administer") || !remedy) return null;
  const { label, list, values, caution } = remedy;
  const widened = (policy: Policy) => ({
    ...policy,
    [list]: [...new Set([...policy[list], ...values])],
  });
  return (
    <div>
      <AskButton
        label={`${label}…`}
        look="compact"
        title={`${label} on every host`}
        verb="Add to the policy"
        onSubmit={async () => setPolicy(widened(await getPolicy()))}
      >
        <div className="code-block">
          <LoggedLines texts={values} />
        </div>
        <p>{caution}</p>
      </AskButton>
    </div>
  );
}
