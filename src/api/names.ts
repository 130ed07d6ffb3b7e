import { createHash } from 'node:crypto';

export const GROUP = 'kube-remit.io';
export const API_VERSION = `${GROUP}/v1alpha1`;

/** 80 bits: nobody can pick a name of their own that hashes like someone else's. */
export const hashOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 20);

export const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

/** The nearest thing to `text` that is a DNS label of at most `most` characters. */
export function slug(text: string, most = 63): string {
  return text
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, most)
    .replace(/^-|-$/g, '');
}
