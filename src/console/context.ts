// What every route of the console is given, and how it reads a call.
import type { Context } from 'hono';
import * as z from 'zod';
import { dnsLabel } from '../api/permission-schema.js';
import { ApiError, type KubeClient } from '../kube/client.js';
import { validate } from '../sources/validate.js';
import type { AppRef } from '../usecases/application.js';
import { RemitError } from '../util/errors.js';
import type { Person } from './person.js';
import type { Failure } from './protocol.js';

export interface ConsoleEnv {
  Variables: {
    person: Person;
    /** Acts as the person, in the cluster that the call is about. The console has no other. */
    client: KubeClient;
  };
}

/** For what a page only shows. The pulse comes from the same cache, and a decision reads afresh. */
export const viewerOf = (call: Context<ConsoleEnv>): KubeClient => call.var.client.with({ fromCache: true });

export const checked = <Schema extends z.ZodType>(schema: Schema, value: unknown): z.infer<Schema> =>
  validate(schema, value, () => ({ file: 'the call' }));

export async function bodyOf<Schema extends z.ZodType>(call: Context, schema: Schema): Promise<z.infer<Schema>> {
  const body: unknown = await call.req.json().catch(() => Promise.reject(new RemitError('the call is not JSON')));
  return checked(schema, body);
}

export const reasonText = z.string().max(1024);

const REF = z.object({ namespace: dnsLabel, name: dnsLabel });

export const refOf = (call: Context): AppRef => checked(REF, call.req.param());

export const headerOf = (call: Context, name: string): string | undefined =>
  decodeURIComponent(call.req.header(name) ?? '') || undefined;

export const failureOf = (error: Error): Failure => ({
  message: [error.message, error instanceof RemitError && error.hint].filter(Boolean).join('; '),
  cause: error instanceof ApiError ? error.status : undefined,
});
