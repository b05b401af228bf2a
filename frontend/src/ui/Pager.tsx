import { count } from "../text/format";

interface Props {
  offset: number;
  shown: number;
  total: number;
  onPrevious?: () => void;
  onNext?: () => void;
}

export function Pager({ offset, shown, total, onPrevious, onNext }: Props) {
  return (
    <nav className="row" aria-label="Pages">
      <span className="muted number">
        {count(offset + 1)}–{count(offset + shown)} of {count(total)}
      </span>
      <button className="button compact" disabled={!onPrevious} onClick={onPrevious}>
        Previous
      </button>
      <button className="button compact" disabled={!onNext} onClick={onNext}>
        Next
      </button>
    </nav>
  );
}
