import { Link } from "../routing/Link";
import { diffusionLink, traceLink, type OriginKind } from "../routing/links";
import { Icon } from "../ui/Icon";

interface Props {
  kind: OriginKind;
  value: string;
  host: string | undefined;
  /** The file whose diffusion is on offer. */
  path?: string;
}

export function TraceActions({ kind, value, host, path }: Props) {
  return (
    <div className="row" role="group" aria-label={`Follow this ${kind}`}>
      <Link className="button compact" to={traceLink("backward", kind, value, host)}>
        <Icon name="backward" />
        Trace backward
      </Link>
      <Link className="button compact" to={traceLink("forward", kind, value, host)}>
        <Icon name="forward" />
        Trace forward
      </Link>
      {path && (
        <Link className="button compact" to={diffusionLink(path, host)}>
          <Icon name="diffusion" />
          Diffusion
        </Link>
      )}
    </div>
  );
}
