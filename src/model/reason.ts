import { MAX_REASON } from '../api/limits.js';
import { RemitError } from '../util/errors.js';

export function checkReason(reason: string | undefined, isRequired = false): void {
  if (isRequired && !reason?.trim()) throw new RemitError('a reason is needed', { hint: 'say why with --reason' });
  if (reason && reason.length > MAX_REASON) throw new RemitError(`a reason has at most ${MAX_REASON} characters`);
}
