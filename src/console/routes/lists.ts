// The lists that span a person's clusters, and the pulse that tells a page when to load them again.
import { setTimeout as sleep } from 'node:timers/promises';
import { Hono, type Context } from 'hono';
import { keyOf } from '../../api/objects.js';
import { dnsLabel } from '../../api/permission-schema.js';
import { ApiError, hasStatus, ignoring } from '../../kube/client.js';
import { LEVELS, rankOf } from '../../rbac/level.js';
import { compareText } from '../../rbac/rule.js';
import { checked, failureOf, headerOf, type ConsoleEnv } from '../context.js';
import type { LiveView, Needs } from '../live-view.js';
import { HEADERS, type InboxRow, type Listing, type Pulse } from '../protocol.js';

const PULSE = { waitMs: 3000, stepMs: 100 };

type Sight = { cluster: string; view?: LiveView; error?: Error };

/** One cluster's failure must not hide the others, unless it ends the session. */
async function lookAround(call: Context<ConsoleEnv>, needs: Needs): Promise<Sight[]> {
  const namespace = checked(dnsLabel.optional(), headerOf(call, HEADERS.namespace));
  const { feeds } = call.var.person;
  return Promise.all(
    feeds.map(async (feed): Promise<Sight> => {
      const cluster = feed.cluster.name;
      try {
        // A namespace that was chosen for one cluster may be closed to the person in another.
        const chosen = await feed.view(needs, namespace).catch(feeds.length > 1 ? ignoring(403) : undefined);
        const view = chosen ?? (await feed.view(needs));
        return view.isCurrent ? { cluster, view } : { cluster, error: new ApiError(0, 'its watch is cut off') };
      } catch (error) {
        if (feeds.length === 1 && hasStatus(error, 401)) throw error;
        return { cluster, error: error as Error };
      }
    }),
  );
}

async function listing<Row>(
  call: Context<ConsoleEnv>,
  needs: Needs,
  rowsOf: (view: LiveView) => Row[],
  order: (a: Row, b: Row) => number,
): Promise<Listing<Row>> {
  const sights = await lookAround(call, needs);
  if (sights.length === 1 && sights[0]!.error) throw sights[0]!.error;
  return {
    rows: sights
      .flatMap(({ cluster, view }) => (view ? rowsOf(view) : []).map((row) => ({ ...row, cluster })))
      .sort(order),
    partial: sights.flatMap(({ cluster, view }) => (view?.namespace ? [{ cluster, namespace: view.namespace }] : [])),
    failures: sights.flatMap(({ cluster, error }) => (error ? [{ cluster, ...failureOf(error) }] : [])),
  };
}

const byPlace = (a: { namespace: string; name: string }, b: typeof a): number =>
  compareText(a.namespace, b.namespace) || compareText(a.name, b.name);

function inboxOf(view: LiveView): InboxRow[] {
  const applications = new Map(view.applications.rows().map((row) => [keyOf(row), row]));
  return [
    ...view.plans.rows().map((plan) => ({ plan, application: applications.get(keyOf(plan)) })),
    ...[...applications.values()].filter(({ unapproved }) => unapproved).map((application) => ({ application })),
  ];
}

function urgencyOf({ plan, application }: InboxRow): number {
  const { risk } = plan ?? application!.unapproved!;
  return risk ? rankOf(risk) : LEVELS.length;
}

const worstFirst = (a: InboxRow, b: InboxRow): number =>
  urgencyOf(a) - urgencyOf(b) || byPlace((a.plan ?? a.application)!, (b.plan ?? b.application)!);

export const listRoutes = new Hono<ConsoleEnv>()
  .get('/inbox', async (call) => call.json(await listing(call, ['plans', 'applications'], inboxOf, worstFirst)))
  .get('/applications', async (call) =>
    call.json(await listing(call, ['applications'], (view) => view.applications.rows(), byPlace)),
  )
  // A short wait and not an endless stream: each answer passes the session's check, and no proxy holds it back.
  .get('/pulse', async (call) => {
    const { person } = call.var;
    const unreachable = (await lookAround(call, []))
      .filter(({ error }) => error instanceof ApiError && (error.status === 0 || error.status >= 500))
      .map(({ cluster }) => cluster);
    const isNews = (): boolean => call.req.query('seen') !== JSON.stringify([person.changes, unreachable]);
    for (let waited = 0; waited < PULSE.waitMs && !isNews(); waited += PULSE.stepMs) await sleep(PULSE.stepMs);
    return call.json({ changes: person.changes, unreachable } satisfies Pulse);
  });
