import { ApiError } from '../kube/api-error.js';
import type { KubeClient } from '../kube/client.js';
import type { KubeObject } from '../kube/objects.js';
import { groupVersionPath } from '../kube/resources.js';
import { type Fields, fieldsAt, isList, listAt, textAt, valueAt } from '../manifests/data.js';
import { closest } from '../manifests/spelling.js';

interface Slip {
  written: string;
  meant: string;
}

const UNKNOWN_FIELD = /field not declared in schema|unknown field/;
/** A group's schemas run to megabytes, and a rejected object is tried again and again. */
const KEPT_MS = 60_000;
const MOST_SLIPS = 5;

/** Finds the name that was meant when the API server rejects a field, in the schemas that it publishes. */
export class FieldAdvisor {
  static readonly #shared = new WeakMap<KubeClient, FieldAdvisor>();
  readonly #client: Pick<KubeClient, 'get'>;
  readonly #schemas = new Map<string, Promise<Fields>>();

  constructor(client: Pick<KubeClient, 'get'>) {
    this.#client = client;
  }

  /** One for each client, so that all its writers share the schemas. */
  static of(client: KubeClient): FieldAdvisor {
    const advisor = FieldAdvisor.#shared.get(client) ?? new FieldAdvisor(client);
    FieldAdvisor.#shared.set(client, advisor);
    return advisor;
  }

  /** The server's refusal, with a suggestion if there is one. */
  async explain(object: KubeObject, refusal: string): Promise<string> {
    if (!UNKNOWN_FIELD.test(refusal)) return refusal;
    const schemas = await this.#schemasOf(object.apiVersion);
    const root = Object.values(schemas).find((schema) => describes(schema, object));
    const names = slipsIn(object, root, schemas).map(({ written, meant }) => `${meant} for ${written}`);
    if (names.length === 0) return refusal;
    return `${refusal}; did you mean ${[...new Set(names)].slice(0, MOST_SLIPS).join(', ')}?`;
  }

  /** For a write of `object` that failed. */
  async rethrow(object: KubeObject, error: unknown): Promise<never> {
    if (!(error instanceof ApiError)) throw error;
    const message = await this.explain(object, error.message);
    throw message === error.message
      ? error
      : new ApiError(error.status, error.reason, message, { cause: error });
  }

  #schemasOf(apiVersion: string): Promise<Fields> {
    const known = this.#schemas.get(apiVersion);
    if (known) return known;
    const schemas = this.#fetch(apiVersion);
    this.#schemas.set(apiVersion, schemas);
    setTimeout(() => this.#schemas.delete(apiVersion), KEPT_MS).unref();
    return schemas;
  }

  async #fetch(apiVersion: string): Promise<Fields> {
    try {
      const document = await this.#client.get(`/openapi/v3${groupVersionPath(apiVersion)}`);
      return fieldsAt(document, 'components', 'schemas');
    } catch (error) {
      // The refusal matters more than the advice.
      if (error instanceof ApiError) return {};
      throw error;
    }
  }
}

function describes(schema: unknown, { apiVersion, kind }: KubeObject): boolean {
  return listAt(schema, 'x-kubernetes-group-version-kind').some((served) => {
    const parts = [textAt(served, 'group'), textAt(served, 'version')];
    return textAt(served, 'kind') === kind && parts.filter(Boolean).join('/') === apiVersion;
  });
}

/** The server names only the first unknown field, so the whole object is checked. */
function slipsIn(value: unknown, declared: unknown, schemas: Fields): Slip[] {
  const schema = resolved(declared, schemas);
  if (isList(value)) return value.flatMap((item) => slipsIn(item, schema.items, schemas));
  const properties = fieldsAt(schema, 'properties');
  return Object.entries(fieldsAt(value)).flatMap(([written, member]) => {
    const memberSchema = valueAt(properties, written) ?? schema.additionalProperties;
    if (memberSchema !== undefined) return slipsIn(member, memberSchema, schemas);
    if (schema['x-kubernetes-preserve-unknown-fields'] === true) return [];
    const meant = closest(written, Object.keys(properties));
    return meant === undefined ? [] : [{ written, meant }];
  });
}

/** A reference with a description of its own is wrapped in `allOf`. */
function resolved(schema: unknown, schemas: Fields): Fields {
  const reference = textAt(schema, '$ref') ?? textAt(listAt(schema, 'allOf')[0], '$ref');
  return reference === undefined ? fieldsAt(schema) : fieldsAt(schemas, reference.replace(/^.*\//, ''));
}
