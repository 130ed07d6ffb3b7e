import { hostname } from 'node:os';
import { setFlagsFromString } from 'node:v8';
import { parseDuration } from '../../api/duration.js';
import { runController } from '../../controller/controller.js';
import { DEFAULT_NAMESPACE } from '../../deploy/names.js';
import { RemitError } from '../../util/errors.js';
import { withCluster, type ClusterFlags } from '../cluster.js';
import { serverLog } from './log.js';
import { stopSignal } from './signals.js';

interface ControllerFlags extends ClusterFlags {
  listen: string;
  webhookPort: number;
  healthPort: number;
  certificateLifetime: string;
  drain: string;
  logLevel: string;
  keepRecordsFor: string;
  maxRecords: string;
  consoleUrl?: string;
}

export function runControllerCommand(flags: ControllerFlags): Promise<void> {
  const { listen: host, webhookPort, healthPort, logLevel: level } = flags;
  const certificateLifetimeMs = parseDuration(flags.certificateLifetime);
  if (certificateLifetimeMs < 10_000) throw new RemitError('--certificate-lifetime must be at least 10s');
  const log = serverLog(level);
  const retention = { keepMs: parseDuration(flags.keepRecordsFor), maxRecords: Number(flags.maxRecords) };
  if (retention.keepMs === 0 || !(Number.isInteger(retention.maxRecords) && retention.maxRecords > 0))
    throw new RemitError('--keep-records-for and --max-records must be more than 0');
  const identity = process.env.POD_NAME ?? `${hostname()}:${webhookPort}`;
  const stop = stopSignal();
  return withCluster(flags, (client, current) => {
    // By default V8 lets the heap grow to several times what is live, which a pod's memory request would have to cover.
    setFlagsFromString('--heap-growing-percent=20');
    // The image keeps the young generation so small that sharing its collection among threads only costs more.
    setFlagsFromString('--no-parallel-scavenge');
    const namespace = flags.namespace ?? (client.endpoint.isPod ? current : DEFAULT_NAMESPACE);
    return runController(
      client,
      {
        namespace,
        identity,
        host,
        webhookPort,
        healthPort,
        certificateLifetimeMs,
        drainMs: parseDuration(flags.drain),
        retention,
        consoleUrl: flags.consoleUrl,
        log,
      },
      stop,
    );
  });
}
