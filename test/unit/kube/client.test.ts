import { once } from 'node:events';
import { createSecureServer } from 'node:http2';
import { expect, onTestFinished, test } from 'vitest';
import { selfSignedCertificate } from '../../../src/kube/certificates.js';
import { KubeClient } from '../../../src/kube/client.js';

test('an answer with no body, as from a gateway, fails the request and does not leave it hanging', async () => {
  const pair = await selfSignedCertificate(['127.0.0.1'], 60_000);
  const gateway = createSecureServer(pair).on('stream', (stream) => {
    stream.on('error', () => {}).resume();
    stream.on('end', () => stream.respond({ ':status': 502 }, { endStream: true }));
  });
  await once(gateway.listen(0, '127.0.0.1'), 'listening');
  const client = new KubeClient({
    server: `https://127.0.0.1:${gateway.address().port}`,
    namespace: 'default',
    credentials: async () => ({ headers: {}, tls: { ca: pair.cert } }),
  });
  onTestFinished(() => void (client.close(), gateway.close()));
  const put = () => client.request('PUT', '/thing', { body: {} }).catch((error) => error.status);
  expect(await Promise.all(Array.from({ length: 50 }, put))).toEqual(Array(50).fill(502));
});
