import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { operator, rule, yaml } from '../test/support/manifests.js';
import { compare, compareMemory, peakMemory, processTimes, range, remit, scratch } from './measure.js';

const RESOURCES = ['pods', 'secrets', 'services', 'configmaps', 'endpoints'];

function event(n, isOurs) {
  const [resource, namespace, verb] = [RESOURCES[n % 5], `team-${n % 997}`, ['get', 'list', 'update'][n % 3]];
  const time = new Date(1_798_000_000_000 + n * 50).toISOString().replace('Z', '000Z');
  return JSON.stringify({
    kind: 'Event',
    apiVersion: 'audit.k8s.io/v1',
    level: 'Metadata',
    auditID: crypto.randomUUID(),
    stage: 'ResponseComplete',
    requestURI: `/api/v1/namespaces/${namespace}/${resource}/object-${n}`,
    verb,
    user: {
      username: `system:serviceaccount:${isOurs ? 'default:app' : `kube-system:controller-${n % 30}`}`,
      uid: crypto.randomUUID(),
      groups: ['system:serviceaccounts', 'system:authenticated'],
    },
    sourceIPs: ['192.0.2.7'],
    userAgent: 'manager/v0.0.0 (linux/amd64)',
    objectRef: { resource, namespace, name: `object-${n}`, apiVersion: 'v1' },
    responseStatus: { metadata: {}, code: 200 },
    requestReceivedTimestamp: time,
    stageTimestamp: time,
    annotations: {
      'authorization.k8s.io/decision': 'allow',
      'authorization.k8s.io/reason': 'RBAC: allowed by ClusterRoleBinding "app" of ClusterRole "app"',
    },
  });
}

const PARSE_EACH_LINE = `let rest = '';
require('fs').createReadStream(process.argv[1], { encoding: 'utf8', highWaterMark: 1 << 17 }).on('data', (text) => {
  const lines = (rest + text).split('\\n');
  rest = lines.pop();
  for (const line of lines) JSON.parse(line);
});`;

export async function trim() {
  const [source, log] = ['trim.yaml', 'audit.log'].map((name) => join(scratch, name));
  writeFileSync(source, yaml(operator([rule('*', RESOURCES.join(' '))])));
  const command = remit('trim', source, '--audit-log', log);
  for (const [megabytes, oneIn] of [
    [10, 10],
    [100, 10],
    [100, 1],
    [1000, 10],
    [1000, 1],
  ]) {
    writeFileSync(log, '');
    for (let size = 0, n = 0; size < megabytes * 1e6; n += 1000) {
      const text = `${range(1000, n)
        .map((each) => event(each, each % oneIn === 0))
        .join('\n')}\n`;
      appendFileSync(log, text);
      size += text.length;
    }
    const input = `${megabytes} MB, ${oneIn === 1 ? 'all' : 'a tenth'} of it the account's`;
    const [ours, baseline] = processTimes(
      [command, [process.execPath, '-e', PARSE_EACH_LINE, log]],
      megabytes < 1000 ? 5 : 1,
    );
    compare('`trim`', input, ours, ['parsing each line', baseline], megabytes >= 100 ? 1.3 : undefined);
  }
  compareMemory('`trim`, peak memory', '1000 MB', peakMemory(command.slice(1)), 200);
  rmSync(log);
}
