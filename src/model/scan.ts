// What a scan of a cluster finds. The command line, the one-file HTML and the console all draw this.
import type { Installer } from '../api/attempt.js';
import type { GuardMode } from '../api/names.js';
import type { Grant } from '../rbac/grant.js';
import type { PolicyRule } from '../rbac/rule.js';
import type { Subject } from '../rbac/subject.js';
import type { Crowd, Fact, Finding } from './finding.js';
import type { NodeAccess, ObjectName, Path } from './path.js';

export type ScanFact =
  | Extract<Fact, { type: 'risk' | 'wildcard' | 'path' }>
  | { type: 'absent-account'; path?: Path }
  | { type: 'absent-role'; role: ObjectName; subjects: Subject[] }
  | { type: 'open-access'; crowd: Crowd; rules: PolicyRule[] }
  | { type: 'unapproved'; request: string; isOverCeiling: boolean }
  | { type: 'changed-default'; role: ObjectName; rules: PolicyRule[] }
  | { type: 'unverified-platform'; path?: Path; rules: PolicyRule[] }
  | { type: 'token-on-every-node'; workload: ObjectName }
  | { type: 'reaches-node'; workload: ObjectName; access: NodeAccess[] };

export interface ScanFinding extends Pick<Finding, 'id' | 'level' | 'subject' | 'namespace' | 'scope' | 'rules'> {
  fact: ScanFact;
  /** The bindings behind it, or else the one object that it is about. */
  objects: ObjectName[];
}

/** What an audit log shows of an application's permissions. */
export interface Use {
  /** Counts of single permissions, a wildcard being one. `kept` may be needed although no request shows it. */
  counts: { used: number; kept: number; unused: number };
  used: Grant[];
  unused: Grant[];
  /** The log has no request of any of its accounts. */
  isSilent: boolean;
}

export interface Ranked {
  /** The shortest path of any of its subjects. */
  path?: Path;
  findings: ScanFinding[];
}

export interface ScannedApplication extends Ranked {
  name: string;
  namespace: string;
  installer: Installer;
  guard?: GuardMode;
  accounts: Subject[];
  use?: Use;
}

/** A user or a group. */
export interface ScannedPerson extends Ranked {
  subject: Subject;
}

export interface ScannedPath extends Path {
  /** The subject is the platform's own, and has only what the platform gave it. */
  platform?: true;
  /** The account does not exist, so the path awaits whoever makes it. */
  absent?: true;
}

/** A workload that carries the token of an account with a path, or that reaches its node. */
export interface ExposedWorkload extends ObjectName {
  account?: string;
  /** How many steps its token is from control. */
  steps?: number;
  nodeAccess: NodeAccess[];
}

export interface PatchOperation {
  op: 'test' | 'remove' | 'replace' | 'add';
  path: string;
  value?: unknown;
}

export type Change =
  /** With no patch the binding is deleted, since it names nobody else. */
  | {
      type: 'unbind';
      object: ObjectName;
      subjects: Subject[];
      role: string;
      rules: PolicyRule[];
      patch?: PatchOperation[];
    }
  | { type: 'drop-rules'; object: ObjectName; rules: PolicyRule[]; left: PolicyRule[]; patch: PatchOperation[] }
  | { type: 'pod-security'; namespaces: string[] };

/** Changes that only together leave some subjects with no path at all. */
export interface Cut {
  changes: Change[];
  /** Whose permissions it is aimed at. */
  subject?: Subject;
  application?: Pick<ScannedApplication, 'name' | 'namespace' | 'installer'>;
  /** The subjects that have no path once this and the cuts before it are made. */
  closes: Subject[];
  /** By itself, it closes fewer of them. */
  needsEarlier?: true;
  /** `idle`: no pod runs as the accounts. `used` and `unused` go by an audit log. */
  use: 'absent' | 'idle' | 'unused' | 'unknown' | 'used';
}

/** A kind of object that could not be read, or only in some namespaces. */
export interface Unseen {
  resource: string;
  except?: string[];
}

export interface Scan {
  /** The context or the file. */
  source: string;
  takenAt?: string;
  /** Set if only this namespace's part is shown. */
  namespace?: string;
  counts: { namespaces: number; accounts: number; bindings: number; workloads: number };
  /** Nearest to control first, as are `people`. */
  applications: ScannedApplication[];
  people: ScannedPerson[];
  paths: ScannedPath[];
  findings: ScanFinding[];
  workloads: ExposedWorkload[];
  cuts: Cut[];
  unseen: Unseen[];
  /** Set if what an earlier scan found is left out. */
  baseline?: { file: string; known: number };
  audit?: { from?: string; to?: string };
}

/** What can grow while a finding's level and objects stay the same. A baseline records it. */
export function extentOf({ fact, rules }: ScanFinding): { rules?: PolicyRule[]; subjects?: Subject[] } {
  if (fact.type === 'absent-role') return { subjects: fact.subjects };
  if (fact.type === 'open-access' || fact.type === 'changed-default' || fact.type === 'unverified-platform')
    return { rules: fact.rules };
  return fact.type === 'wildcard' ? { rules } : {};
}
