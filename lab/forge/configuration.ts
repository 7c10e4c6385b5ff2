import { userInfo } from 'node:os';
import { LOOPBACK } from '../loopback.js';

/** An app.ini for a Gitea that keeps everything in `dir` and calls nothing but webhooks on loopback. */
export function giteaConfiguration(dir: string, port: number, pageSize: number): string {
  return `
APP_NAME = gitweir lab
RUN_USER = ${userInfo().username}
WORK_PATH = ${dir}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true

[server]
HTTP_ADDR = ${LOOPBACK}
HTTP_PORT = ${port}
ROOT_URL = http://${LOOPBACK}:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true

[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000

[security]
INSTALL_LOCK = true
; Cheap, because these accounts guard nothing.
PASSWORD_HASH_ALGO = pbkdf2$100$50

[service]
DISABLE_REGISTRATION = true

[api]
MAX_RESPONSE_ITEMS = ${pageSize}

[git.config]
core.hooksPath = ${dir}/hooks

[queue]
TYPE = channel

[indexer]
ISSUE_INDEXER_TYPE = db

[webhook]
ALLOWED_HOST_LIST = loopback

[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false

[openid]
ENABLE_OPENID_SIGNIN = false

[oauth2]
; Saves making an RSA key at each start.
ENABLED = false

[cron.update_checker]
ENABLED = false

[actions]
ENABLED = false

[packages]
ENABLED = false

[mirror]
ENABLED = false

[repository]
DISABLE_MIGRATIONS = true

[log]
LEVEL = warn
`;
}
