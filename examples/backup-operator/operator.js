// The example operator. It backs up Secrets only while the feature `secret-backups` is granted.
import { readFileSync } from 'node:fs';
import { get } from 'node:https';
import { json } from 'node:stream/consumers';
import { watchFeatures } from 'kube-remit/sdk';

const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
const mount = process.env.REMIT_SERVICE_ACCOUNT_DIR ?? '/var/run/secrets/kubernetes.io/serviceaccount';
const mounted = (name) => readFileSync(`${mount}/${name}`, 'utf8');

function backUpSecrets() {
  const request = {
    host,
    port,
    path: '/api/v1/secrets',
    ca: mounted('ca.crt'),
    headers: { authorization: `Bearer ${mounted('token')}` },
  };
  get(
    request,
    (response) =>
      void json(response).then(
        ({ items, message }) => console.log(items ? `backed up ${items.length} Secrets` : message),
        console.error,
      ),
  ).on('error', console.error);
}

let schedule;
await watchFeatures({
  request: 'backup',
  onChange(feature, granted) {
    console.log(`${feature} is ${granted ? 'on' : 'off'}`);
    if (feature !== 'secret-backups') return;
    clearInterval(schedule);
    if (!granted) return;
    backUpSecrets();
    schedule = setInterval(backUpSecrets, 60_000);
  },
});
console.log('started');
