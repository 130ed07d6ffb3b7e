import { Hono } from 'hono';
import { scanView } from '../../report/scan/view.js';
import { livePathsOfPlan } from '../../usecases/scan/live-paths.js';
import { scanCluster } from '../../usecases/scan/scan.js';
import { viewerOf, type ConsoleEnv } from '../context.js';

export const clusterRoutes = new Hono<ConsoleEnv>()
  .get('/scan', async (call) => call.json(scanView(await scanCluster(viewerOf(call)))))
  .get('/paths', async (call) => {
    const { namespace = '', name = '', feature } = call.req.query();
    return call.json(await livePathsOfPlan(viewerOf(call), { namespace, name }, feature || undefined));
  });
