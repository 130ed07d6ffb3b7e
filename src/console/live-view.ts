import { PERMISSION_PLAN, PERMISSION_REQUEST } from '../api/approval-kinds.js';
import { LiveRows, type Following } from './live-rows.js';
import { applicationRow, planRow } from './rows.js';

/** The rows that a call reads. */
export type Needs = readonly ('plans' | 'applications')[];

/** The plans and requests of one namespace or of all, as rows of a list. */
export class LiveView {
  readonly namespace: string | null;
  readonly plans;
  readonly applications;

  constructor(following: Following) {
    this.namespace = following.namespace;
    this.plans = new LiveRows(following, PERMISSION_PLAN, planRow);
    this.applications = new LiveRows(following, PERMISSION_REQUEST, applicationRow);
  }

  get isCurrent(): boolean {
    return this.plans.isCurrent && this.applications.isCurrent;
  }

  async load(needs: Needs): Promise<void> {
    await Promise.all([
      this.plans.load(needs.includes('plans')),
      this.applications.load(needs.includes('applications')),
    ]);
  }

  stop(): void {
    this.plans.stop();
    this.applications.stop();
  }
}
