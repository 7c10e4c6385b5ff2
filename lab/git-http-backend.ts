import { spawn } from 'node:child_process';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { gitEnvironment } from './git-repository.js';

const END_OF_HEADERS = '\r\n\r\n';

/** Answers one request through git's CGI program, and resolves to the size of the response body. */
export async function answerWithGit(
  root: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<number> {
  const backend = spawn('git', ['http-backend'], {
    env: { ...gitEnvironment(), ...cgiVariables(root, request) },
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  backend.once('error', (error) => backend.stdout.destroy(error));
  // The backend does not read the body of a request that it refuses.
  request.pipe(backend.stdin).on('error', () => request.resume());
  response.once('close', () => backend.stdin.destroy());

  const output = await buffer(backend.stdout);
  const split = output.indexOf(END_OF_HEADERS);
  if (split < 0) throw new Error('git http-backend gave no answer');
  for (const line of output.subarray(0, split).toString().split('\r\n')) {
    const [name = '', value = ''] = line.split(/: (.*)/);
    if (name === 'Status') response.statusCode = Number.parseInt(value, 10);
    else response.setHeader(name, value);
  }
  const body = output.subarray(split + END_OF_HEADERS.length);
  response.end(body);
  return body.length;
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
