import { Icon, type IconName } from "./Icon";

interface Props {
  icon: IconName;
  label: string;
  onClick: () => void;
  compact?: boolean;
}

export function IconButton({ icon, label, onClick, compact }: Props) {
  return (
    <button
      type="button"
      className={`button quiet square${compact ? " compact" : ""}`}
      aria-label={label}
      title={label}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}
