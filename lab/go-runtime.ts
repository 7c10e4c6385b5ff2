/** For the environment of a Go server. By default its small heap would be collected every few seconds. */
export const RARE_GARBAGE_COLLECTION = { GOGC: '400', GOMEMLIMIT: '1500MiB' };
