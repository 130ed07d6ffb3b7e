import { hashOf, slug } from '../../../api/names.js';
import type { Fields } from '../../fields.js';
import type { Manifest } from '../../manifest.js';
import { mappingsAt, textsAt } from '../kinds.js';
import type { Substitution } from '../kustomize/stage.js';
import type { Reading } from '../reading.js';
import { envsubst, type Lookup } from './envsubst.js';
import { isEncrypted, storedIn } from './stored.js';

const SWITCH = 'kustomize.toolkit.fluxcd.io/substitute';

/** What a Kustomization's `postBuild` does to the text of an object, if anything. */
export function substitutionFor(reading: Reading, postBuild: Fields, namespace: string): Substitution | undefined {
  const stores = postBuild.children('substituteFrom').map((entry) => storedIn(reading, entry, namespace));
  const variables = new Map([
    ...stores.flatMap(({ data = [] }) => [...data]),
    ...Object.entries(postBuild.child('substitute').node).map(([name, value]) => [name, String(value)] as const),
  ]);
  const hidden = stores.filter(({ data }) => !data);
  if (variables.size === 0 && hidden.length === 0 && postBuild.text('substituteStrategy') !== 'Always')
    return undefined;

  const unseen = { type: 'variables' as const, names: [] as string[] };
  const lookup: Lookup = (name, hasDefault) => {
    const value = variables.get(name);
    if (value === undefined ? hidden.length === 0 : !isEncrypted(value)) return value?.replaceAll('\n', '') ?? '';
    if (unseen.names.length === 0) reading.unseen.push(unseen);
    if (!unseen.names.includes(name)) unseen.names.push(name);
    // It changes with the ciphertext, so a new secret value that reaches a role or a binding shows as a gain.
    const cipher = value ?? hidden.map(({ manifest }) => hiddenValue(manifest, name)).findLast(Boolean);
    if (cipher === undefined && hasDefault) return '';
    const standIn = `unseen-${slug(name, 30)}${cipher ? `-${hashOf(cipher).slice(0, 8)}` : ''}`;
    reading.repository.standIns.set(standIn, name);
    return standIn;
  };
  return (object, text) => {
    const isOff = [object.metadata.labels, object.metadata.annotations].some((marks) => marks?.[SWITCH] === 'disabled');
    return isOff || !/\$[{$]/.test(text) ? undefined : envsubst(text, lookup);
  };
}

/** What a SealedSecret or an ExternalSecret says of one key, if it names it. */
function hiddenValue(manifest: Manifest | undefined, name: string): string | undefined {
  const spec = manifest?.object.spec;
  const said = [
    ...[['encryptedData'], ['template', 'data'], ['target', 'template', 'data']].flatMap((path) =>
      textsAt(spec, ...path, name),
    ),
    ...mappingsAt(spec, 'data').flatMap((each) => (each.secretKey === name ? JSON.stringify(each) : [])),
  ];
  return said.length > 0 ? said.join() : undefined;
}
