// What a scan finds: each subject's path and risks, exposed workloads, and leftovers.
import { CLUSTER_ROLE, ROLE } from '../../api/objects.js';
import { subjectsOfBinding, referredRole } from '../../api/rbac-builders.js';
import type { PermissionRequest } from '../../api/approval-kinds.js';
import { conditionOf } from '../../model/conditions.js';
import { isInherited, type Path } from '../../model/path.js';
import type { ExposedWorkload, ScanFinding } from '../../model/scan.js';
import { worstFirst, type Level } from '../../rbac/level.js';
import { FULL_CONTROL, PATH_TO_CONTROL } from '../../rbac/risk-list.js';
import { isUrlRule } from '../../rbac/rule.js';
import { serviceAccount, type Subject } from '../../rbac/subject.js';
import { subjectOf } from '../paths/atlas.js';
import { crowdOf } from '../remarks.js';
import { riskReader } from './held-risks.js';
import { bindingsOf, nameOfObject, type StoredHolding } from './inventory.js';
import { isAddOn } from './platform.js';
import { REQUEST } from './snapshot.js';
import type { Survey } from './survey.js';
import { unverifiedFindings } from './unverified.js';

function pathFinding(path: Path, holdings: readonly StoredHolding[]): ScanFinding {
  const [first] = path.steps;
  const used = first ? first.permissions : [{ ...path.control, namespace: null }];
  const behind = holdings.filter(({ namespace, stored: { binding } }) =>
    used.some((it) => it.namespace === namespace && it.binding === `${binding.kind} ${binding.metadata.name}`),
  );
  return {
    id: first ? PATH_TO_CONTROL.id : FULL_CONTROL.id,
    level: 'critical',
    fact: { type: 'path', path },
    subject: path.subject,
    namespace: null,
    objects: first?.kind === 'leave-pod' ? [first.via!] : bindingsOf(behind),
  };
}

function openAccess(subject: Subject, holdings: readonly StoredHolding[]): ScanFinding[] {
  const crowd = crowdOf(subject);
  return !crowd
    ? []
    : holdings
        .filter(({ rules }) => rules.length > 0)
        .map(({ rules, namespace, stored }) => ({
          id: 'open-access',
          level: rules.every(isUrlRule) ? 'low' : crowd === 'anyone' ? 'high' : 'medium',
          fact: { type: 'open-access', crowd, rules },
          subject,
          namespace,
          rules,
          objects: [nameOfObject(stored.binding)],
        }));
}

function subjectFindings(survey: Survey, risksIn: ReturnType<typeof riskReader>): ScanFinding[] {
  return [...survey.atlas.subjects.values()].flatMap((holder): ScanFinding[] => {
    const subject = subjectOf(holder);
    const holdings = survey.addedTo(holder);
    const found = survey.pathOf(subject);
    const path = found && !found.platform && !isInherited(found) ? found : undefined;
    const risks = holdings.length > 0 ? risksIn(subject, holdings) : [];
    if (survey.atlas.exists(subject))
      return [...(path ? [pathFinding(path, holdings)] : []), ...openAccess(subject, holdings), ...risks];
    if (holdings.length === 0) return [];
    const level: Level = path ? 'high' : risks.some((risk) => risk.level !== 'low') ? 'medium' : 'low';
    return [
      { id: 'absent-account', level, fact: { type: 'absent-account', path }, subject, objects: bindingsOf(holdings) },
    ];
  });
}

function absentRoles({ inventory, platform }: Survey): ScanFinding[] {
  const dangling = inventory.world.holdings.filter((holding) => {
    const { roleRef, namespace, stored } = holding;
    const isKnown = roleRef!.kind === 'Role' ? inventory.sees(ROLE, namespace!) : inventory.sees(CLUSTER_ROLE);
    return !stored.role && isKnown && !platform.owns(holding);
  });
  return [...new Set(dangling.map(({ stored }) => stored.binding))].map((binding) => {
    const { roleRef, metadata } = binding;
    const role = { kind: roleRef.kind, ...referredRole(binding) };
    return {
      id: 'absent-role',
      level: metadata.namespace ? 'low' : 'medium',
      fact: { type: 'absent-role', role, subjects: subjectsOfBinding(binding) },
      namespace: metadata.namespace ?? null,
      objects: [nameOfObject(binding)],
    };
  });
}

function unapproved({ inventory }: Survey): ScanFinding[] {
  return (inventory.all(REQUEST) as PermissionRequest[]).flatMap((request): ScanFinding[] => {
    const condition = conditionOf(request, 'Unapproved');
    if (condition?.status !== 'True') return [];
    const isOverCeiling = condition.reason === 'OverCeiling';
    const sample = request.status?.unapproved?.sample ?? [];
    return [
      {
        id: 'unapproved',
        level: isOverCeiling ? 'high' : 'medium',
        fact: { type: 'unapproved', request: request.metadata.name, isOverCeiling },
        subject: sample[0]?.subject as Subject | undefined,
        namespace: request.metadata.namespace,
        objects: sample.length > 0 ? sample.map(({ binding }) => binding) : [nameOfObject(request)],
      },
    ];
  });
}

/** The workloads that carry a powerful token or reach their node: DaemonSets first, since they are on every node. */
export function exposedWorkloads({ inventory, atlas, routes, platform, isPlatform }: Survey): ExposedWorkload[] {
  return inventory.world.workloads
    .flatMap(({ kind, name, namespace, account, mountsToken, nodeAccess, runs, metadata }): ExposedWorkload[] => {
      const subject = account === undefined ? undefined : serviceAccount(namespace, account);
      const steps = subject && mountsToken ? routes.distance[atlas.subject(subject)!.id]! : -1;
      if (!runs || (steps < 0 && nodeAccess.length === 0)) return [];
      const isOwn =
        platform.hasNamespace(namespace) && (!subject || isPlatform(subject) || (isAddOn(metadata) && steps < 0));
      return isOwn ? [] : [{ kind, name, namespace, account, steps: steps < 0 ? undefined : steps, nodeAccess }];
    })
    .sort(
      (a, b) =>
        Number(b.kind === 'DaemonSet') - Number(a.kind === 'DaemonSet') ||
        b.nodeAccess.length - a.nodeAccess.length ||
        (a.steps ?? 99) - (b.steps ?? 99),
    );
}

function workloadFindings({
  kind,
  name,
  namespace,
  account,
  steps,
  nodeAccess: access,
}: ExposedWorkload): ScanFinding[] {
  const workload = { kind, name, namespace };
  const about = { subject: account ? serviceAccount(namespace!, account) : undefined, namespace, objects: [workload] };
  const findings: ScanFinding[] = [];
  if (kind === 'DaemonSet' && steps !== undefined)
    findings.push({
      id: 'token-on-every-node',
      level: 'high',
      fact: { type: 'token-on-every-node', workload },
      ...about,
    });
  if (access.length > 0)
    findings.push({ id: 'reaches-node', level: 'high', fact: { type: 'reaches-node', workload, access }, ...about });
  return findings;
}

/** Worst first, and among paths the shortest first. */
export function findingsOf(survey: Survey, workloads: readonly ExposedWorkload[]): ScanFinding[] {
  const lengthOf = ({ fact }: ScanFinding): number => (fact.type === 'path' ? fact.path.steps.length : 0);
  const risksIn = riskReader(survey.inventory.world);
  const findings = [
    ...survey.platform.changes(),
    ...workloads.flatMap(workloadFindings),
    ...unapproved(survey),
    ...subjectFindings(survey, risksIn),
    ...unverifiedFindings(survey, risksIn),
    ...absentRoles(survey),
  ];
  return worstFirst(findings.sort((a, b) => lengthOf(a) - lengthOf(b)));
}
