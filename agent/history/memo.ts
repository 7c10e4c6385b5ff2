/** Remembers the answers that were used last. A failure is forgotten, so that it is tried again. */
export class Memo<T> {
  readonly #answers = new Map<string, Promise<T>>();
  readonly #capacity: number;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  get(key: string, work: () => Promise<T>): Promise<T> {
    const answer =
      this.#answers.get(key) ??
      work().catch((error: unknown) => {
        this.#answers.delete(key);
        throw error;
      });
    this.#answers.delete(key);
    this.#answers.set(key, answer);
    const [oldest] = this.#answers.keys();
    if (oldest !== undefined && this.#answers.size > this.#capacity) this.#answers.delete(oldest);
    return answer;
  }

  forget(key: string): void {
    this.#answers.delete(key);
  }
}
