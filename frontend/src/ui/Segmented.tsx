import { Icon, type IconName } from "./Icon";

interface Props<T extends string> {
  label: string;
  value: T;
  options: readonly { value: T; label: string; hint?: string; icon?: IconName }[];
  onChange: (value: T) => void;
  compact?: boolean;
}

export function Segmented<T extends string>({
  label,
  value,
  options,
  onChange,
  compact,
}: Props<T>) {
  return (
    <div className={compact ? "segmented compact" : "segmented"} role="group" aria-label={label}>
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          title={option.hint}
          aria-pressed={option.value === value}
          onClick={() => onChange(option.value)}
        >
          {option.icon && <Icon name={option.icon} />}
          {option.label}
        </button>
      ))}
    </div>
  );
}
