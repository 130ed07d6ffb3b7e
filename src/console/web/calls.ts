import { createContext } from 'preact';
import { useContext, useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { send, type Caller, type CallError } from './send.js';

export { apiPath } from './route.js';

export const Acting = createContext({
  caller: {} as Caller,
  /** Whether the page hears from the cluster that it is about. */
  isLive: true,
  /** Rises whenever the cluster changes. */
  changes: 0,
  /** Has the page load what it shows again. */
  refresh() {},
  chooseNamespace(_namespace: string) {},
});

export interface Loaded<T> {
  data?: T;
  /** With `data`, it is why that could not be loaded again. */
  error?: CallError;
  /** When `data` was last confirmed. */
  at?: number;
}

export interface CallOptions {
  body?: object;
  /** For what changes without a plan or a request changing. */
  everyMs?: number;
  /** Not again for each change in the cluster. It is still loaded again after a failure or an outage. */
  once?: boolean;
}

const RETRY_MS = 1500;

/** Loads again whenever the cluster changes, one call at a time. `data` stays the same object while it is unchanged. */
export function useCall<T>(path: string | undefined, { body, everyMs, once }: CallOptions = {}): Loaded<T> {
  const { caller, changes, isLive } = useContext(Acting);
  const key = JSON.stringify([caller, path, body]);
  const [loaded, setLoaded] = useState<Loaded<T> & { key: string; text?: string }>({ key });
  const reload = useRef(() => {});
  // At once, so that the call does not wait for the first paint.
  useLayoutEffect(() => {
    let state: 'idle' | 'busy' | 'behind' | 'gone' = 'idle';
    let timer: number | undefined;
    const finish = (text: string | undefined, error?: CallError): void => {
      if (state === 'gone') return;
      setLoaded((before) => {
        const known = before.key === key ? before : { key };
        if (error) return error.isPassing ? { ...known, error } : { key, error };
        const data = before.key === key && before.text === text ? before.data : (JSON.parse(text!) as T);
        return { key, text, data, at: Date.now() };
      });
      const waitMs = state === 'behind' ? 0 : error?.isPassing ? RETRY_MS : everyMs;
      state = 'idle';
      if (waitMs !== undefined) timer = window.setTimeout(load, waitMs);
    };
    const load = (): void => {
      if (state === 'busy') state = 'behind';
      if (state !== 'idle' || path === undefined) return;
      state = 'busy';
      clearTimeout(timer);
      send(caller, path, body).then(finish, (error: CallError) => finish(undefined, error));
    };
    reload.current = load;
    load();
    return () => {
      state = 'gone';
      clearTimeout(timer);
    };
  }, [key]);
  const occasion = `${isLive} ${once ? 0 : changes}`;
  const seen = useRef(occasion);
  useEffect(() => {
    if (seen.current !== occasion) reload.current();
    seen.current = occasion;
  }, [occasion]);
  return loaded.key === key ? loaded : {};
}

export interface Action {
  run: <T>(path: string, body: object) => Promise<T | undefined>;
  busy: boolean;
  error?: string;
}

/** Runs one change at a time, and remembers why the last one failed. */
export function useAction(): Action {
  const acting = useContext(Acting);
  const [state, setState] = useState<Omit<Action, 'run'>>({ busy: false });
  const run = async <T>(path: string, body: object): Promise<T | undefined> => {
    setState({ busy: true });
    try {
      const result = JSON.parse(await send(acting.caller, path, body)) as T;
      setState({ busy: false });
      return result;
    } catch (failure) {
      const { message, isPassing } = failure as CallError;
      setState({ busy: false, error: isPassing ? `${message}\nIt is not known whether this took effect.` : message });
      return undefined;
    } finally {
      acting.refresh();
    }
  };
  return { run, ...state };
}
