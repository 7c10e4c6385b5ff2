import { nodeManifest } from '../../../lab/kubelet/nodes.js';

/** Two small, tainted spot nodes that only one scene's pods ask for. */
export function spotPool(scene, onTestFinished) {
  const { lab, namespace, monitor } = scene;
  const names = ['a', 'b'].map((zone) => `${namespace}-${zone}`);
  const removeNodes = () =>
    Promise.all(names.map((name) => lab.request('DELETE', `/api/v1/nodes/${name}`).catch(() => undefined)));
  onTestFinished(removeNodes);
  return {
    async add(podsPerNode) {
      const labels = { 'biz.type': 'spot', 'example.test/pool': namespace };
      const taints = [{ key: 'example.test/spot', effect: 'NoSchedule' }];
      for (const name of names)
        await lab.request(
          'POST',
          '/api/v1/nodes',
          nodeManifest({ name, labels, taints, capacity: { pods: `${podsPerNode}` } }),
        );
    },

    /** Deletes their pods too, as Kubernetes would a minute later. */
    async vanish() {
      await removeNodes();
      for (const pod of monitor.pods().filter(({ spec }) => names.includes(spec.nodeName))) {
        monitor.excuse(pod);
        await lab.request('DELETE', scene.path('pods', pod.metadata.name), { gracePeriodSeconds: 0 });
      }
    },
  };
}
