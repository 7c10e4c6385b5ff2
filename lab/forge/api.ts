export interface GiteaUser {
  login: string;
  email: string;
  password: string;
  token: string;
}

/** Takes a path below the API's root, and resolves to the answer's JSON. Rejects with Gitea's message. */
export type GiteaApi = <Result = unknown>(method: string, path: string, body?: object) => Promise<Result>;

export function apiAt(root: string, { login, password }: Pick<GiteaUser, 'login' | 'password'>): GiteaApi {
  const headers = {
    Authorization: `Basic ${btoa(`${login}:${password}`)}`,
    'Content-Type': 'application/json',
  };
  return async <Result>(method: string, path: string, body?: object): Promise<Result> => {
    const response = await fetch(root + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${text.trim()}`);
    return (text === '' ? undefined : JSON.parse(text)) as Result;
  };
}

export async function listAll<Item>(api: GiteaApi, path: string, filter = ''): Promise<Item[]> {
  const items: Item[] = [];
  for (let page = 1; ; page++) {
    const more = (await api<Item[] | null>('GET', `${path}?page=${page}&${filter}`)) ?? [];
    if (more.length === 0) return items;
    items.push(...more);
  }
}
