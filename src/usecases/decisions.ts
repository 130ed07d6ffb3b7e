// The writes that decisions come down to. approve.ts and withdraw.ts check before them, and report after.
import { PERMISSION_APPROVAL, PERMISSION_REQUEST, type PermissionApproval } from '../api/approval-kinds.js';
import { parseDuration } from '../api/duration.js';
import { hasStatus, type KubeClient } from '../kube/client.js';
import { waitFor } from '../kube/wait.js';
import type { Application } from '../model/application.js';
import { approvedIn, type Consent } from '../model/decision.js';
import { RemitError } from '../util/errors.js';
import { readApplication, requireFeature, type AppRef } from './application.js';
import { declinesAfter } from './people/reasons.js';

export function createApproval(
  client: KubeClient,
  { name, namespace }: AppRef,
  consent: Consent,
  dryRun?: 'All',
): Promise<PermissionApproval> {
  const { feature, delegate, reason } = consent;
  // The webhook limits timed access too, but only while the request is there, and its author can delete it.
  const spans = [consent.for, consent.askedFor].flatMap((text) => (text === undefined ? [] : parseDuration(text)));
  const span = spans.length > 0 ? Math.min(...spans) : undefined;
  if (span === 0) throw new RemitError('an approval must last longer than no time at all');
  const expiresAt =
    span === undefined ? undefined : new Date(client.serverTime() + span).toISOString().replace(/\.\d+/, '');
  const metadata = {
    name: '',
    generateName: `${[name, feature].filter(Boolean).join('-').slice(0, 50).replace(/-$/, '')}-`,
    namespace,
  };
  return client.create(
    PERMISSION_APPROVAL,
    { metadata, spec: { request: name, feature, ...approvedIn(consent), delegate, expiresAt, reason } },
    { dryRun },
  );
}

/** The API server's own words for why the user may not approve this, or undefined if they may. */
export async function refusalOf(client: KubeClient, ref: AppRef, consent: Consent): Promise<string | undefined> {
  try {
    await createApproval(client, ref, consent, 'All');
    return undefined;
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    return error.message;
  }
}

/** Creates the approval, and returns once the controller has accepted its stamp. */
export const approve = async (client: KubeClient, ref: AppRef, consent: Consent): Promise<PermissionApproval> =>
  awaitAccepted(client, await createApproval(client, ref, consent));

export async function awaitAccepted(client: KubeClient, known: PermissionApproval): Promise<PermissionApproval> {
  const { metadata } = known;
  const probe = async (): Promise<PermissionApproval | undefined> => {
    const approval = known.status?.phase ? known : await client.get(PERMISSION_APPROVAL, metadata);
    return approval?.status?.phase && approval;
  };
  const approval = await waitFor(`the controller to check approval ${metadata.name}`, probe, {
    timeoutMs: 30_000,
    intervalMs: 20,
  });
  if (approval.status!.phase === 'Invalid')
    throw new RemitError(`approval ${metadata.name} is invalid. ${approval.status!.conditions?.[0]?.message}`);
  return approval;
}

export async function setDeclined(
  client: KubeClient,
  ref: AppRef,
  features: readonly string[],
  declined: boolean,
  reason?: string,
): Promise<Application> {
  for (let attempt = 1; ; attempt++) {
    const application = await readApplication(client, ref);
    for (const feature of features) requireFeature(application, feature);
    const { metadata, spec } = application.request;
    const declinedFeatures = [
      ...(spec.declinedFeatures ?? []).filter((name) => !features.includes(name)),
      ...(declined ? new Set(features) : []),
    ];
    const declines = await declinesAfter(client, application.request, { features, declined, reason });
    try {
      await client.patch(PERMISSION_REQUEST, ref, {
        metadata: { resourceVersion: metadata.resourceVersion },
        spec: { declinedFeatures, declines },
      });
      return application;
    } catch (error) {
      // The controller's status writes change the version too.
      if (!hasStatus(error, 409) || attempt === 5) throw error;
    }
  }
}

export async function revoke(
  client: KubeClient,
  approvals: readonly Pick<PermissionApproval, 'metadata'>[],
): Promise<void> {
  await Promise.all(
    approvals.map(({ metadata: { name, namespace, uid } }) =>
      client.delete(PERMISSION_APPROVAL, { name, namespace, uid }),
    ),
  );
}
