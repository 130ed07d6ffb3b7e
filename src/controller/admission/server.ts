import type { IncomingMessage } from 'node:http';
import { createServer, type Server } from 'node:https';
import { json } from 'node:stream/consumers';
import { BUDGETS } from '../../api/limits.js';
import type { Compute } from '../../cluster/holdings.js';
import { GUARD_WEBHOOKS } from '../../deploy/guard-webhooks.js';
import { StepBudget, TooComplex, withOwnSteps } from '../../rbac/budget.js';
import { describeUnservable } from '../../report/refusals.js';
import { RemitError } from '../../util/errors.js';
import type { GuardHandler } from '../guard/start.js';
import { WITNESS_WEBHOOKS, type Witness } from '../history/witness.js';
import { admitAccessRequest, admitRejections } from '../people/admission.js';
import { accountOfNamespace, accountOfOrganization } from '../runtime/accounts.js';
import type { Context } from '../runtime/context.js';
import type { TenancyModel } from '../tenancy/model.js';
import { admitApproval } from './approvals.js';
import { Author, type Authority } from './author.js';
import { deny, inTurn, type AdmissionRequest, type Decision, type Handler } from './decision.js';
import type { Registration } from './registration.js';
import { admitRequest } from './requests.js';
import { admitBinding, admitOrganizationTemplate, admitProjectTemplate, admitRole } from './roles.js';
import { admitServable } from './servable.js';
import { tenantHandlers } from './tenants.js';

/** An update carries two objects. JSON can take six bytes for each of the 1.5 MiB that etcd stores. */
const MAX_BODY_BYTES = 20 << 20;
/** An admission judges an object in each of its scopes, and then checks what its author holds. */
const STEPS_PER_ADMISSION = 2 * BUDGETS.stepsPerObject;

const isGuards = (webhook: string): boolean => GUARD_WEBHOOKS.some(({ name }) => name === webhook);

function detailOf(decision: Decision): object {
  if (!decision.allowed) {
    const { message, cause } = decision;
    return { status: { code: 403, reason: 'Forbidden', message, details: cause && { causes: [{ reason: cause }] } } };
  }
  const { patch, warning } = decision;
  return {
    ...(patch && { patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(patch)).toString('base64') }),
    warnings: warning && [warning],
  };
}

export function webhookServer(
  context: Context,
  registration: Registration,
  authority: Authority,
  tenancy: TenancyModel,
  stampKey: () => string,
  { witness, guard }: { witness: Witness; guard: GuardHandler },
): Server {
  const handlers: Record<string, Handler<never>> = {
    'approvals/PermissionApproval': admitApproval(authority.approvals, authority.reviewer, stampKey),
    'requests/PermissionRequest': admitRequest(authority.approvals),
    'requesters/PermissionRequest': admitAccessRequest(authority.approvals),
    'rejections/PermissionRequest': admitRejections(() => context.client.serverTime()),
    ...tenantHandlers(tenancy),
    'tenancy/OrganizationRoleTemplate': admitOrganizationTemplate,
    'tenancy/ProjectRoleTemplate': admitProjectTemplate(tenancy),
    'tenancy/OrganizationRole': admitRole(tenancy),
    'tenancy/ProjectRole': admitRole(tenancy),
    'tenancy/OrganizationRoleBinding': admitBinding(tenancy),
    'tenancy/ProjectRoleBinding': admitBinding(tenancy),
  };

  const servable = admitServable(context.storage) as Handler<never>;

  const decide = async (
    webhook: string,
    { kind: { kind }, userInfo, object, oldObject, dryRun = false }: AdmissionRequest,
    signal: AbortSignal,
  ): Promise<Decision> => {
    const handler = handlers[`${webhook}/${kind}`];
    // An error and no denial, so that during an upgrade the webhook's failure policy decides.
    if (!handler) throw new Error(`no handler for ${webhook}/${kind}`);
    let decision: Decision;
    try {
      // A replica that does not lead has no other occasion to notice that the CRDs were installed anew.
      if (!context.isLeading()) await context.removal.absentKinds();
      const { name, namespace } = object.metadata;
      const account = namespace ? accountOfNamespace(namespace) : accountOfOrganization(name);
      const steps = new StepBudget(STEPS_PER_ADMISSION);
      const compute: Compute = (work) => context.pacer.run(account, () => withOwnSteps(steps, work), signal);
      const author = new Author(userInfo, authority, compute, signal);
      // An approver can say no even to a request that has no room to grow.
      const admit = webhook === 'rejections' ? handler : inTurn(servable, handler);
      decision = await admit({
        object: object as never,
        old: (oldObject ?? undefined) as never,
        dryRun,
        author,
        compute,
      });
    } catch (error) {
      if (!(error instanceof RemitError) && !signal.aborted)
        context.log.error({ kind, error: (error as Error).stack }, 'webhook failed');
      const cause = error instanceof RemitError ? error.message : `Remit could not check this ${kind}`;
      decision = deny(error instanceof TooComplex ? describeUnservable(kind, { kind: 'too-complex' }) : cause);
    }
    return decision;
  };

  const noted = ({ kind: { kind }, object, userInfo, dryRun }: AdmissionRequest, decision: Decision): Decision => {
    const { name, namespace } = object.metadata;
    context.metrics.admissions.inc({ kind, allowed: String(decision.allowed) });
    if (!decision.allowed) context.log.info({ kind, namespace, name, user: userInfo.username, dryRun }, 'refused');
    return decision;
  };

  const answer = async (webhook: string, incoming: IncomingMessage, signal: AbortSignal): Promise<string> => {
    if (!(Number(incoming.headers['content-length']) <= MAX_BODY_BYTES))
      throw new Error('the body has no length, or is too long');
    const { request } = (await json(incoming)) as { request: AdmissionRequest };
    const decision = WITNESS_WEBHOOKS.includes(webhook)
      ? witness.observe(request)
      : noted(request, await (isGuards(webhook) ? guard : decide)(webhook, request, signal));
    return JSON.stringify({
      apiVersion: 'admission.k8s.io/v1',
      kind: 'AdmissionReview',
      response: { uid: request.uid, allowed: decision.allowed, ...detailOf(decision) },
    });
  };

  // The API server keeps idle connections for 90 s; closing one first could cut off a request that is just starting.
  return createServer({ keepAliveTimeout: 120_000, handshakeTimeout: 10_000, noDelay: true }, (incoming, response) => {
    const webhook = registration.webhookAt(incoming.url!.split('?')[0]!);
    if (!webhook) return void response.writeHead(404).end();
    // Reviews end when the API server stops waiting for the answer.
    const abandoned = new AbortController();
    response.once('close', () => response.writableEnded || abandoned.abort());
    answer(webhook, incoming, abandoned.signal).then(
      (body) => response.writeHead(200, { 'content-type': 'application/json' }).end(body),
      () => response.writeHead(400).end(),
    );
  });
}
