const GRACE_MS = 3000;
const PLAIN = {};

/** Services and routes that are applied some time after they are decided, and reach the proxies later still. */
export class Proxies {
  applied = PLAIN;
  /** Earlier states that a proxy may still hold, each with the time when the last one lets go of it. */
  fading = [];

  apply(traffic, now, newPodsExist) {
    const next = stateOf(traffic);
    if (same(next, this.applied)) return;
    this.fading.push({ state: this.applied, until: now + GRACE_MS });
    // With stable pods alone a Service has the same endpoints, pinned or not, so no proxy is behind on that.
    if (traffic?.closing && !newPodsExist)
      for (const each of this.fading) each.state = { ...each.state, pin: undefined };
    this.applied = next;
  }

  shows(traffic) {
    return same(stateOf(traffic), this.applied);
  }

  /** Every state that may be deciding where a request goes. */
  inForce(now) {
    return [this.applied, ...this.fading.filter(({ until }) => until > now).map(({ state }) => state)];
  }

  /** The revisions that some Service selects alone, and that some proxy sends requests to. */
  dependOn(now) {
    return new Set(this.inForce(now).flatMap(({ pin, routedTo }) => [pin, routedTo].filter(Boolean)));
  }
}

const same = (left, right) => JSON.stringify(left) === JSON.stringify(right);

function stateOf(traffic) {
  if (!traffic || traffic.closing) return PLAIN;
  const { pin, route, revision } = traffic;
  return { pin: pin?.revision, route, routedTo: route && revision, canaryService: revision };
}
