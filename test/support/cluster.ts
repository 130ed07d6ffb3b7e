import { afterAll, beforeAll } from 'vitest';
import { startControlPlane } from '../../src/sandbox/control-plane.js';
import { startRemit } from './installed.js';
import { helpersFor } from './plane.js';

/** The object is filled in before the file's first test. */
function use(start) {
  const cluster = {};
  beforeAll(async () => void Object.assign(cluster, await start()));
  afterAll(() => cluster.stop?.());
  return cluster;
}

/** A control plane of this file's own. */
export const useCluster = (options = () => ({})) => use(async () => helpersFor(await startControlPlane(options())));

/** The same, with Remit installed and running. */
export const useRemit = (options = {}) => use(() => startRemit(options));
