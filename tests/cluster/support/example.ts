import { readExample } from '../../../lab/example.js';

/** The files of an example, moved from its own namespace into the scene's. */
export async function example(name, namespace, scene) {
  const files = Object.entries(await readExample(name));
  const moved = (text) =>
    text.replaceAll(new RegExp(`\\b(name|namespace): ${namespace}\\b`, 'g'), `$1: ${scene.namespace}`);
  return Object.fromEntries(files.map(([path, text]) => [path, moved(text)]));
}
