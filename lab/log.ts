export type Log = (message: string) => void;

export function logToStderr(message: string): void {
  console.error(`lab: ${message}`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
