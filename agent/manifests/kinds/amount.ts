/** A pod count, or a percentage of the replicas such as `20%`. */
export type Amount = number | string;

/** The count, or the number before the percent sign. */
export function figureOf(amount: Amount): number {
  return typeof amount === 'number' ? amount : Number.parseInt(amount, 10);
}

export function exceedsWhole(amount: Amount | undefined): boolean {
  return typeof amount === 'string' && figureOf(amount) > 100;
}

export function podsOf(amount: Amount, replicas: number, round: (pods: number) => number): number {
  return typeof amount === 'number' ? amount : round((figureOf(amount) * replicas) / 100);
}
