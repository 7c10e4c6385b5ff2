export const VARIABLES = [
  'namespace',
  'workload',
  'revision',
  'canaryHash',
  'stableHash',
  'canaryPods',
  'stablePods',
] as const;

export type Variables = Record<(typeof VARIABLES)[number], string | undefined>;

/** A PromQL string, a comment, or a variable outside both. */
const TOKEN = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`|#.*|\$\w*/g;
const QUOTED_VARIABLE = new RegExp(`\\$\\{?(${VARIABLES.join('|')})\\b`);

/** A variable is always a whole quoted string, so no name can change what the query does. */
export function fillIn(query: string, variables: Variables): string | { missing: string } {
  const valueOf = (token: string): string | undefined => variables[nameOf(token) as keyof Variables];
  const missing = variablesIn(query).find((token) => valueOf(token) === undefined);
  if (missing !== undefined) return { missing: nameOf(missing) };
  return query.replace(TOKEN, (token) => (token.startsWith('$') ? JSON.stringify(valueOf(token)) : token));
}

export function queryFault(query: string): string | undefined {
  const unknown = variablesIn(query).find(
    (token) => !(VARIABLES as readonly string[]).includes(nameOf(token)),
  );
  if (unknown !== undefined)
    return `uses $${nameOf(unknown)}, which is none of ${VARIABLES.map((name) => `$${name}`).join(', ')}`;
  const quoted = query
    .match(TOKEN)
    ?.filter((token) => !/^[$#]/.test(token))
    .map((token) => QUOTED_VARIABLE.exec(token)?.[1])
    .find(Boolean);
  return quoted && `has $${quoted} inside quotes; it brings its own, as in {label=$${quoted}}`;
}

function variablesIn(query: string): string[] {
  return query.match(TOKEN)?.filter((token) => token.startsWith('$')) ?? [];
}

function nameOf(token: string): string {
  return token.slice(1);
}
