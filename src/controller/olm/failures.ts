import { ApiError, hasStatus } from '../../kube/client.js';
import { RemitError } from '../../util/errors.js';

/** Whether trying again at once may help, as it does not when the fault lies in what was read. */
export const isPassing = (error: unknown): boolean =>
  error instanceof ApiError && !hasStatus(error, 400, 403, 404, 414, 422);

export const unlessUnreadable =
  <T>(fallback: T) =>
  (error: unknown): T => {
    if (isPassing(error) || !(error instanceof RemitError)) throw error;
    return fallback;
  };
