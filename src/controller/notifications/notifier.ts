import { Counter } from 'prom-client';
import { SECRET, type DataObject } from '../../api/objects.js';
import { NAMES } from '../../deploy/names.js';
import { Informer } from '../../kube/informer.js';
import { linkTo, wants, type Notice } from '../../model/notice.js';
import { noticeText } from '../../report/notice-text.js';
import { accountOfNamespace } from '../runtime/accounts.js';
import type { Context } from '../runtime/context.js';
import { Tracked } from '../runtime/tracking.js';
import { Outbox, type Outcome } from './outbox.js';
import type { Reading, Receiver } from './receivers.js';

/** Follows the admin's Secret, and hands each notice to the receivers that want it. */
export class Notifier {
  readonly #context: Context;
  readonly #consoleUrl: string | undefined;
  /** Nothing else waits for this cache. */
  readonly #secrets: Informer<DataObject>;
  readonly #outboxes = new Map<string, Outbox>();
  readonly #receivers = new Tracked<Receiver[]>();
  readonly #outcomes: Counter;
  #configured = Promise.resolve();

  constructor(context: Context, consoleUrl: string | undefined) {
    const { client, namespace, log, metrics } = context;
    [this.#context, this.#consoleUrl] = [context, consoleUrl];
    this.#outcomes = new Counter({
      name: 'remit_notifications_total',
      help: 'Notifications that were delivered, retried or dropped, and receivers that were found invalid.',
      labelNames: ['receiver', 'result'],
      registers: [metrics.registry],
    });
    this.#secrets = new Informer(client, SECRET, {
      namespace,
      fieldSelector: `metadata.name=${NAMES.notifications}`,
      onError: (error) => log.warn({ error: String(error) }, 'receivers not watched'),
    });
    this.#secrets.subscribe((_before, after) => {
      // Most clusters have no receivers, and start sooner without their schema.
      this.#configured = import('./receivers.js').then(({ readReceivers }) => this.#configure(readReceivers(after)));
    });
  }

  get synced(): Promise<void> {
    return this.#secrets.synced.then(() => this.#configured);
  }

  async run(signal: AbortSignal): Promise<void> {
    await this.#secrets.run(signal);
    await this.#configured;
    this.#configure([]);
  }

  /** A reconciler that asks is woken when the receivers change. */
  isWanted(notice: Pick<Notice, 'event' | 'namespace'>): boolean {
    return this.#receivers.get('')?.some((receiver) => wants(receiver, notice)) ?? false;
  }

  send(notice: Notice): void {
    const link = this.#consoleUrl ? linkTo(this.#consoleUrl, notice) : undefined;
    const outboxes = [...this.#outboxes.values()].filter(({ receiver }) => wants(receiver, notice));
    if (outboxes.length === 0) return;
    const body = JSON.stringify({ text: noticeText(notice, link), ...notice, link });
    for (const outbox of outboxes) outbox.add(accountOfNamespace(notice.namespace), body);
  }

  #configure(readings: readonly Reading[]): void {
    const receivers = readings.flatMap((reading) => {
      if ('receiver' in reading) return [reading.receiver];
      this.#outcomes.inc({ receiver: reading.name, result: 'invalid' });
      this.#context.log.error({ receiver: reading.name, problem: reading.problem }, 'receiver left out');
      return [];
    });
    for (const [name, outbox] of this.#outboxes) {
      if (receivers.some((receiver) => receiver.name === name)) continue;
      outbox.close();
      this.#outboxes.delete(name);
    }
    for (const receiver of receivers) {
      const outbox =
        this.#outboxes.get(receiver.name) ?? new Outbox(receiver, (outcome) => this.#note(receiver.name, outcome));
      outbox.receiver = receiver;
      this.#outboxes.set(receiver.name, outbox);
    }
    this.#receivers.set('', receivers);
  }

  #note(receiver: string, outcome: Outcome): void {
    this.#outcomes.inc({ receiver, result: outcome.result });
    if (outcome.result !== 'delivered')
      this.#context.log[outcome.result === 'dropped' ? 'warn' : 'info'](
        { receiver, ...outcome },
        'notification not delivered',
      );
  }
}
