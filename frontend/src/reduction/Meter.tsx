import { scaleLinear } from "d3-scale";

const WIDTH = 96;

interface Props {
  value: number;
  /** What was predicted or allowed: a tick across the bar. */
  mark?: number | null;
  most?: number;
}

/** Only an aid: the numbers stand beside it. */
export function Meter({ value, mark = null, most = 1 }: Props) {
  const x = scaleLinear([0, most], [1, WIDTH - 1]).clamp(true);
  return (
    <svg className="meter" width={WIDTH} height={14} aria-hidden>
      <rect className="track" y={4} width={WIDTH} height={6} rx={3} />
      <rect className="level" y={4} width={x(value)} height={6} rx={3} />
      {mark !== null && <line x1={x(mark)} x2={x(mark)} y2={14} />}
    </svg>
  );
}
