// What the controller could not serve is refused when it is written, whoever writes it.
import { BUDGETS } from '../../api/limits.js';
import type { KubeObject } from '../../api/objects.js';
import type { PermissionSet, SubjectRef } from '../../api/permission-schema.js';
import { ORGANIZATION } from '../../api/tenancy-kinds.js';
import { isBindable, subjectOfEntry, subjectOfRef } from '../../model/entries.js';
import type { Subject } from '../../rbac/subject.js';
import { describeNoRoom, describeUnservable } from '../../report/refusals.js';
import { jsonBytes } from '../../util/size.js';
import { StorageBudgets } from '../runtime/storage-budgets.js';
import { allow, deny, type Admission, type Handler } from './decision.js';

type Written = KubeObject & {
  spec?: { subjects?: SubjectRef[]; owners?: SubjectRef[] } & PermissionSet & { features?: PermissionSet[] };
};

/** A mutating webhook sees an object before its schema is checked, so nothing here relies on its shape. */
const listOfAny = <T>(value: T[] | undefined): T[] => (Array.isArray(value) ? value.filter(Boolean) : []);

export function subjectsIn({ metadata: { namespace = '' }, spec }: Written): Subject[] {
  const sets = [spec ?? {}, ...listOfAny(spec?.features)];
  const entries = sets.flatMap((set) => [...listOfAny(set.permissions), ...listOfAny(set.clusterPermissions)]);
  const refs = [...listOfAny(spec?.subjects), ...listOfAny(spec?.owners)];
  return [
    ...entries.map((entry) => subjectOfEntry(entry, namespace)),
    ...refs.map((ref) => subjectOfRef(ref, namespace)),
  ];
}

const sizeOf = ({ metadata, spec }: Written): number => jsonBytes([metadata.labels, spec]);

/** Checks an update only for what it adds, so that an object which is already stored can always be repaired. */
export function admitServable(storage: Pick<StorageBudgets, 'hasRoomFor'>): Handler<Written> {
  const problemWith = ({ object, old }: Admission<Written>): string | undefined => {
    const known = new Set(old && subjectsIn(old).map(({ name }) => name));
    const invalid = subjectsIn(object).find((subject) => !isBindable(subject) && !known.has(subject.name));
    if (invalid) return describeUnservable(object.kind, { kind: 'invalid-account', name: invalid.name });
    const size = sizeOf(object);
    if (old && size <= sizeOf(old)) return undefined;
    if (size > BUDGETS.objectBytes) return describeUnservable(object.kind, { kind: 'too-large' });
    const asCached = { ...object, metadata: { ...object.metadata, annotations: undefined, managedFields: undefined } };
    // An admin's template is charged to no tenant.
    const isCharged = object.metadata.namespace !== undefined || object.kind === ORGANIZATION.kind;
    return isCharged && !storage.hasRoomFor(asCached) ? describeNoRoom(object.kind) : undefined;
  };
  return async (admission) => {
    const problem = await admission.compute(() => problemWith(admission));
    return problem ? deny(problem) : allow();
  };
}
