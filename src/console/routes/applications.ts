import { Hono } from 'hono';
import * as z from 'zod';
import { dnsLabel, objectName, permissionSet } from '../../api/permission-schema.js';
import { readApplication } from '../../usecases/application.js';
import { approvePart, checkConsent } from '../../usecases/approve.js';
import { nativeAccessOf } from '../../usecases/native-access.js';
import { rejectPart } from '../../usecases/people/reject.js';
import { requestAccess } from '../../usecases/people/request-access.js';
import { declineFeatures, revokeApprovals } from '../../usecases/withdraw.js';
import { bodyOf, reasonText, refOf, viewerOf, type ConsoleEnv } from '../context.js';

const reason = reasonText.optional();

const CONSENT = z.strictObject({
  feature: dnsLabel.optional(),
  permissions: permissionSet,
  askedFor: z.string().max(32).optional(),
  delegate: z.boolean().optional(),
  for: z.string().max(32).optional(),
  reason,
  knownApprovals: z.array(objectName).optional(),
});
const DECLINE = z.strictObject({ feature: dnsLabel, declined: z.boolean(), reason });
const REJECT = z.strictObject({ feature: dnsLabel.optional(), shown: permissionSet, reason: reasonText });
const WISH = z.strictObject({ role: objectName, for: z.string().max(32), reason: reasonText });
const REVOKE = z.strictObject({ approval: objectName, uid: objectName, reason });

export const applicationRoutes = new Hono<ConsoleEnv>()
  .basePath('/applications/:namespace/:name')
  .get('/', async (call) => call.json(await readApplication(viewerOf(call), refOf(call))))
  .get('/native', async (call) => call.json(await nativeAccessOf(call.var.client, refOf(call))))
  .post('/check', async (call) =>
    call.json({ refusal: await checkConsent(call.var.client, refOf(call), await bodyOf(call, CONSENT)) }),
  )
  .post('/approve', async (call) =>
    call.json(await approvePart(call.var.client, refOf(call), await bodyOf(call, CONSENT))),
  )
  .post('/reject', async (call) =>
    call.json(await rejectPart(call.var.client, refOf(call), await bodyOf(call, REJECT))),
  )
  .post('/ask', async (call) => call.json(await requestAccess(call.var.client, refOf(call), await bodyOf(call, WISH))))
  .post('/decline', async (call) => {
    const { feature, declined, reason: why } = await bodyOf(call, DECLINE);
    return call.json(await declineFeatures(call.var.client, refOf(call), [feature], declined, why));
  })
  .post('/revoke', async (call) =>
    call.json(await revokeApprovals(call.var.client, refOf(call), await bodyOf(call, REVOKE))),
  );
