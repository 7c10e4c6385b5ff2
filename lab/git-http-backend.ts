import { spawn } from 'node:child_process';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { refState } from './git-ref-state.js';
import { gitEnvironment } from './git-repository.js';

const END_OF_HEADERS = '\r\n\r\n';
const REF_QUESTION = /^\/(\w[\w.-]*)\/(info\/refs\?service=)?git-upload-pack$/;

/** Answers requests through git's CGI program. */
export class GitHttpBackend {
  readonly #refAnswers = new Map<string, { state: string; output: Buffer }>();

  constructor(private readonly root: string) {}

  /** Resolves to the size of the response body. */
  async answer(request: IncomingMessage, response: ServerResponse): Promise<number> {
    const output = await this.#outputFor(request, await buffer(request));
    const split = output.indexOf(END_OF_HEADERS);
    for (const line of output.subarray(0, split).toString().split('\r\n')) {
      const [name = '', value = ''] = line.split(/: (.*)/);
      if (name === 'Status') response.statusCode = Number.parseInt(value, 10);
      else response.setHeader(name, value);
    }
    const body = output.subarray(split + END_OF_HEADERS.length);
    response.end(body);
    return body.length;
  }

  /** A poll would start six processes, so git's answer about refs is repeated until one of them changes. */
  async #outputFor(request: IncomingMessage, input: Buffer): Promise<Buffer> {
    const variables = cgiVariables(this.root, request);
    const folder = repositoryAskedForRefs(request, input);
    const state = folder && refState(join(this.root, folder));
    if (!folder || !state) return runBackend(variables, input);

    const question = JSON.stringify([variables, input.toString('latin1')]);
    const known = this.#refAnswers.get(question);
    if (known?.state === state) return known.output;
    const output = await runBackend(variables, input);
    if (refState(join(this.root, folder)) === state) this.#refAnswers.set(question, { state, output });
    return output;
  }
}

function repositoryAskedForRefs({ url = '' }: IncomingMessage, input: Buffer): string | undefined {
  const [, folder, isAdvertisement] = REF_QUESTION.exec(url) ?? [];
  return isAdvertisement || input.includes('command=ls-refs') ? folder : undefined;
}

async function runBackend(variables: NodeJS.ProcessEnv, input: Buffer): Promise<Buffer> {
  const backend = spawn('git', ['http-backend'], {
    env: { ...gitEnvironment(), ...variables },
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  backend.once('error', (error) => backend.stdout.destroy(error));
  // The backend does not read the body of a request that it refuses.
  backend.stdin.on('error', () => undefined).end(input);
  const output = await buffer(backend.stdout);
  if (!output.includes(END_OF_HEADERS)) throw new Error('git http-backend gave no answer');
  return output;
}

function cgiVariables(root: string, { url = '', method, headers }: IncomingMessage): NodeJS.ProcessEnv {
  const [path, query = ''] = url.split('?');
  return {
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: '1',
    // Git accepts pushes only from a named user. The server has already checked any credentials.
    REMOTE_USER: 'lab',
    REQUEST_METHOD: method,
    PATH_INFO: path,
    QUERY_STRING: query,
    CONTENT_TYPE: headers['content-type'],
    HTTP_CONTENT_ENCODING: headers['content-encoding'],
    GIT_PROTOCOL: headers['git-protocol']?.toString(),
  };
}
