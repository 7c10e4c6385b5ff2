import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import type { Received, Reply } from '../json-server.js';
import { matchRoute } from '../rest.js';

const lines = readFileSync(new URL('operations.jsonl', import.meta.url), 'utf8')
  .trimEnd()
  .split('\n');
/** Operations by `METHOD /path`, and their parts by `$ref`. */
const entries = new Map(lines.map((line) => JSON.parse(line)));
const resolved = (node) => (node.$ref ? resolved(entries.get(node.$ref)) : node);

const ajv = new Ajv({
  strict: false,
  validateFormats: false,
  validateSchema: false,
  inlineRefs: false,
  code: { optimize: false },
});
const validators = new Map();
for (const [ref, schema] of entries)
  if (ref.includes('/schemas/')) ajv.addSchema(asJsonSchema(schema), idOf(ref));

function idOf(ref) {
  return ref.split('/').at(-1);
}

/** OpenAPI 3.0 allows `nullable` without a `type`, and ajv does not. */
function asJsonSchema(schema) {
  return JSON.parse(JSON.stringify(schema), (key, value) => {
    if (key === '$ref') return idOf(value);
    if (value?.nullable === undefined || value.type) return value;
    const { nullable, ...rest } = value;
    return nullable ? { anyOf: [{ type: 'null' }, rest] } : rest;
  });
}

function check(schema, value, what) {
  if (!validators.has(schema)) validators.set(schema, ajv.compile(asJsonSchema(schema)));
  const validate = validators.get(schema);
  if (!validate(value)) throw new Error(ajv.errorsText(validate.errors, { dataVar: what }));
}

/** Adds the required fields that `value` lacks. Throws at a field that GitHub does not describe. */
function filledOut(node, value, where) {
  const schema = resolved(node);
  if (value === null || (value === undefined && schema.nullable)) return null;
  const choices = schema.oneOf ?? schema.anyOf;
  if (choices && !schema.properties) return filledOutAsOneOf(choices, value, where);
  if (value !== undefined && typeof value !== 'object') return value;
  if (schema.type === 'array') return (value ?? []).map((item) => filledOut(schema.items, item, where));
  if (!schema.properties)
    return value ?? schema.enum?.[0] ?? { string: '', boolean: false, object: {} }[schema.type] ?? 0;
  const given = Object.keys(value ?? {}).filter((name) => value[name] !== undefined);
  return Object.fromEntries(
    [...new Set([...given, ...(schema.required ?? [])])].map((name) => {
      if (!schema.properties[name]) throw new Error(`${where}/${name} is not described`);
      return [name, filledOut(schema.properties[name], value?.[name], `${where}/${name}`)];
    }),
  );
}

function filledOutAsOneOf(choices, value, where) {
  const reasons = [];
  for (const choice of choices) {
    try {
      const filled = filledOut(choice, value, where);
      check(choice, filled, where);
      return filled;
    } catch (error) {
      reasons.push(error.message);
    }
  }
  throw new Error(reasons.join('; '));
}

const operations = [...entries]
  .filter(([name]) => !name.startsWith('#'))
  .map(([route, operation]) => ({
    ...operation,
    route,
    parameters: (operation.parameters ?? []).map(resolved),
  }));

/** Finds the operation that a request is, and throws unless the description allows all that it holds. */
export function describedRequest({ method, url, body }: Pick<Received, 'method' | 'url' | 'body'>) {
  const path = url.pathname.replace(/^\/api\/v3/, '');
  for (const operation of operations) {
    const multiSegment = operation.parameters
      .filter((each) => each['x-multi-segment'])
      .map(({ name }) => name);
    const inPath = matchRoute(operation.route, method, path, multiSegment);
    if (!inPath) continue;
    const inQuery = Object.fromEntries(url.searchParams);
    checkParameters(operation, 'path', inPath);
    checkParameters(operation, 'query', inQuery);
    checkBody(operation, body);
    return { operation, parameters: { ...inPath, ...inQuery } };
  }
  throw new Error('no such operation is described');
}

function checkParameters({ parameters }, place, values) {
  for (const [name, text] of Object.entries(values)) {
    const parameter = parameters.find((each) => each.in === place && each.name === name);
    if (!parameter) throw new Error(`the ${place} parameter ${name} is not described`);
    check(parameter.schema, parameter.schema.type === 'integer' ? Number(text) : text, name);
  }
}

function checkBody({ requestBody }, body) {
  if (body === undefined && !requestBody?.required) return;
  if (!requestBody) throw new Error('the operation takes no body');
  const { schema } = requestBody.content['application/json'];
  check(schema, body, 'request');
  filledOut(schema, body, 'request');
}

/** Completes a reply with the fields that no test cares for, and throws unless the description allows the result. */
export function describedReply(operation, reply: Reply): Reply {
  const status = reply.status ?? 200;
  if (!operation.responses[status]) throw new Error(`the status ${status} is not described`);
  const schema = resolved(operation.responses[status]).content?.['application/json'].schema;
  if (!schema) return reply;
  const body = filledOut(schema, reply.body, 'reply');
  check(schema, body, 'reply');
  return { ...reply, body };
}
