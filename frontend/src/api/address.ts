export type Parameters = Record<string, string | null | undefined>;

export function address(path: string, parameters: Parameters): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) if (value) search.set(name, value);
  return search.size ? `${path}?${search.toString()}` : path;
}
