// What a chart would grant on another cluster than the empty one that it was rendered for.
import type { ConditionalAccess } from '../../model/indirect.js';
import type { Permissions } from '../../model/unresolved.js';
import { originsOf } from '../../rbac/grant.js';
import type { Elsewhere } from '../../sources/chart/elsewhere.js';
import { hasKind, type Manifest } from '../../sources/manifest.js';
import { missingPermissions } from '../compare.js';

export function conditionalAccess(
  { offline, renderings, undecided }: Elsewhere,
  permissionsOf: (manifests: Manifest[]) => Permissions,
): ConditionalAccess[] {
  const always = permissionsOf(offline);
  // A chart may create an account only where it finds none, and that stays its own.
  const accounts = offline.filter((manifest) => hasKind(manifest, '', 'ServiceAccount'));
  const rendered = renderings.flatMap(({ asks, manifests }): ConditionalAccess[] => {
    const { grants, unresolved } = missingPermissions(permissionsOf([...manifests, ...accounts]), always);
    return [
      ...grants.map((grant): ConditionalAccess => {
        const { subject, namespace, rules } = grant;
        const [origin] = originsOf(grant, rules);
        const at = origin && { file: origin.file, line: origin.line };
        return { kind: 'conditional', reference: 'rules', asks, subject, namespace, rules, at };
      }),
      // The templates that create accounts are rendered only for `lookup`, so otherwise one may only seem to be missing.
      ...unresolved
        .filter(({ kind }) => kind !== 'account' || asks === 'lookup')
        .map((item): ConditionalAccess => {
          const { kind, reference, subject, namespace, rules, at } = item;
          return { kind: 'conditional', reference: `${kind} ${reference}`, asks, subject, namespace, rules, item, at };
        }),
    ];
  });
  const unknown = undecided.map(({ asks, template, digest, at }): ConditionalAccess => ({
    kind: 'conditional',
    reference: `template ${template} ${digest}`,
    asks,
    namespace: null,
    template,
    at,
  }));
  return [...rendered, ...unknown];
}
