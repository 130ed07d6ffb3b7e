import type { Level } from '../rbac/level.js';

export const NOTICE_EVENTS = [
  'Waiting',
  'Approved',
  'Rejected',
  'Declined',
  'Revoked',
  'Expiring',
  'Unapproved',
] as const;
export type NoticeEvent = (typeof NOTICE_EVENTS)[number];

/** What a notification says. With `text` and `link`, it is the JSON that a receiver gets. */
export interface Notice {
  /** The same in each attempt to deliver it. */
  id: string;
  event: NoticeEvent;
  time: string;
  namespace: string;
  request: string;
  feature?: string;
  actor?: string;
  reason?: string;
  /** The worst finding: its level, and the permission behind it. */
  risk?: Level;
  summary?: string;
  duration?: string;
  expiresAt?: string;
  needsSecond?: boolean;
}

/** The console's page for it: the plan if someone has to answer, and otherwise the application. */
export function linkTo(consoleUrl: string, { event, namespace, request, feature, needsSecond }: Notice): string {
  const isOpen = event === 'Waiting' || (event === 'Approved' && needsSecond);
  const route = isOpen
    ? ['plans', namespace, request, ...(feature ? [feature] : [])]
    : ['applications', namespace, request];
  return `${consoleUrl.replace(/\/+$/, '')}/#/${route.map(encodeURIComponent).join('/')}`;
}

const matches = (pattern: string, namespace: string): boolean =>
  pattern.endsWith('*') ? namespace.startsWith(pattern.slice(0, -1)) : namespace === pattern;

export const wants = (
  { events, namespaces }: { events?: NoticeEvent[]; namespaces?: string[] },
  { event, namespace }: Pick<Notice, 'event' | 'namespace'>,
): boolean => (events?.includes(event) ?? true) && (namespaces?.some((pattern) => matches(pattern, namespace)) ?? true);
