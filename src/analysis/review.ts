import type { Finding } from '../model/finding.js';
import type { Path } from '../model/path.js';
import { scopeOf } from '../model/scope.js';
import { knownGrants } from '../model/scoped-grant.js';
import type { Permissions } from '../model/unresolved.js';
import { grantKey, originsOf } from '../rbac/grant.js';
import { worstFirst } from '../rbac/level.js';
import { subjectKey } from '../rbac/subject.js';
import { isHook } from '../sources/manifest.js';
import type { SourceNote } from '../sources/notes.js';
import type { Origin } from '../sources/remote/references.js';
import { isApplication } from '../sources/repo/kinds.js';
import { withinCommandSteps } from './bounds.js';
import { unresolvedFinding, varyingGrants } from './compare.js';
import type { InstallMode } from './olm/install-modes.js';
import type { Package } from './package.js';
import { newPaths, pathFindings, pathsNeeding } from './paths/package-paths.js';
import type { World } from './paths/world.js';
import { remarksOn } from './remarks.js';
import { risksOf } from './risks.js';

/** What a report is about. */
export interface Heading {
  source: string;
  name?: string;
  version?: string;
  namespace: string;
  installMode?: InstallMode;
  /** A remote source's. */
  origin?: Origin;
}

/** Something to know about a package that is no finding. */
export type Note =
  | SourceNote
  | { type: 'lifted'; isOnlyMode: boolean }
  | { type: 'unnamed-targets'; installMode: InstallMode }
  | { type: 'olm-extras'; needsCertificates: boolean; ownsApis: boolean }
  | { type: 'unbound-roles'; roles: string[] }
  | { type: 'hooks-stay' }
  | { type: 'has-applications' };

export interface Review extends Permissions {
  package: Heading;
  findings: Finding[];
  /** The shortest path to control of the cluster for each subject that gets one. */
  paths: Path[];
  notes: Note[];
  /** The lock file whose permissions are left out. */
  acceptedBy?: string;
}

export function headingOf({ source, bundles: [bundle], placement }: Package): Heading {
  return {
    source: source.path,
    name: bundle?.name ?? source.releaseName,
    version: bundle?.version ?? source.version,
    namespace: placement.namespace,
    installMode: bundle?.installMode,
    origin: source.origin,
  };
}

/**
 * Who gets what, and the risks in it, worst first. `shown` narrows it, for example to what a lock lacks. Paths are
 * those on `cluster`, or else on any cluster.
 */
export function review(pkg: Package, shown: Permissions = pkg, cluster?: World): Review {
  const { grants, unresolved } = shown;
  const subjects = new Set([...grants, ...unresolved].map(({ subject }) => subject && subjectKey(subject)));
  const remarks = remarksOn(pkg).filter(
    ({ subject }) => shown === pkg || (subject && subjects.has(subjectKey(subject))),
  );
  const held = knownGrants(pkg);
  const listed = shown === pkg ? held : knownGrants(shown);
  const risks = withinCommandSteps(() => withNarrowerMode(risksOf(listed, held), pkg));
  const opened = withinCommandSteps(() => newPaths({ grants: held, pkg }, undefined, cluster));
  const paths = shown === pkg ? opened : pathsNeeding(opened, listed);
  const findings = worstFirst([
    ...risks,
    ...pathFindings(paths, risks),
    ...unresolved.map(unresolvedFinding),
    ...varyingGrants(grants),
    ...remarks,
  ]);
  return { package: headingOf(pkg), grants, unresolved, findings, paths, notes: notesOn(pkg) };
}

/** Marks the cluster-wide risks that exist only because OLM lifts namespaced rules. */
export function withNarrowerMode(findings: readonly Finding[], { bundles: [bundle], grants }: Package): Finding[] {
  const narrowest = bundle?.supportedModes.at(-1);
  if (bundle?.installMode !== 'AllNamespaces' || narrowest === 'AllNamespaces') return [...findings];
  const byKey = new Map(grants.map((grant) => [grantKey(grant), grant]));
  return findings.map((finding) => {
    const grant =
      finding.origins &&
      scopeOf(finding).kind === 'cluster' &&
      byKey.get(grantKey({ subject: finding.subject!, namespace: null }));
    const isLifted = grant && originsOf(grant, finding.rules!).every((origin) => origin.lifted);
    return isLifted ? { ...finding, avoidableWith: narrowest } : finding;
  });
}

function notesOn(pkg: Package): Note[] {
  const notes: Note[] = [...pkg.source.notes];
  const lifts = pkg.bindings.some(({ manifest }) => manifest.lifted);
  for (const { installMode, supportedModes, needsCertificates, ownsApis } of pkg.bundles) {
    if (installMode === 'AllNamespaces' && lifts)
      notes.push({ type: 'lifted', isOnlyMode: supportedModes.length === 1 });
    if (/Single|Multi/.test(installMode) && !pkg.placement.targetNamespaces?.length)
      notes.push({ type: 'unnamed-targets', installMode });
    notes.push({ type: 'olm-extras', needsCertificates, ownsApis });
  }
  const used = new Set(pkg.uses.flatMap((use) => use.roles));
  const unbound = pkg.roles.filter((role) => !used.has(role)).map((role) => role.name);
  if (unbound.length > 0) notes.push({ type: 'unbound-roles', roles: unbound });
  if (pkg.bindings.some(({ manifest }) => isHook(manifest))) notes.push({ type: 'hooks-stay' });
  if (pkg.manifests.some(isApplication)) notes.push({ type: 'has-applications' });
  return notes;
}
