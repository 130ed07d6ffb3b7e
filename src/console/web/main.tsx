import { render, type JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Session } from '../protocol.js';
import { ApplicationPage } from './application.js';
import { Acting, call, usePulse, type CallError } from './calls.js';
import { Applications, Inbox } from './overview.js';
import { link, Notice, State } from './parts.js';
import { PlanPage } from './plan.js';
import { TenantPage, Tenants } from './tenants.js';
import { WhoCan } from './who-can.js';

const TABS = { inbox: 'Inbox', applications: 'Applications', tenants: 'Tenants', 'who-can': 'Who can' };

const DISCONNECTED = {
  'no-cluster': 'The cluster cannot be reached. What you see may be out of date; this page keeps trying.',
  'no-console': 'The console has stopped. Start it again, and open the new address.',
};

function Page({ route: [section, first, second, third] }: { route: string[] }): JSX.Element {
  if (section === 'plans' && first && second) return <PlanPage namespace={first} name={second} feature={third} />;
  if (section === 'applications')
    return first && second ? <ApplicationPage namespace={first} name={second} /> : <Applications />;
  if (section === 'tenants') return first ? <TenantPage name={first} project={second} /> : <Tenants />;
  return section === 'who-can' ? <WhoCan /> : <Inbox />;
}

function App({ users }: Session): JSX.Element {
  const [user, setUser] = useState(users[0]!);
  const [hash, setHash] = useState(location.hash);
  const { connection, changes } = usePulse(user);
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    addEventListener('hashchange', () => {
      setHash(location.hash);
      // Keyboard and screen reader users start each page at its content.
      main.current?.focus({ preventScroll: true });
      scrollTo(0, 0);
    });
  }, []);
  // Names of objects need no decoding, and a malformed address must not break the page.
  const route = hash.split('/').slice(1);
  const tab = route[0] && route[0] in TABS ? route[0] : 'inbox';
  return (
    <Acting.Provider value={{ user, changes }}>
      <header>
        <div class="bar">
          <span class="brand">Remit</span>
          <nav aria-label="Sections">
            {Object.entries(TABS).map(([name, label]) => (
              <a href={link(name)} aria-current={name === tab ? 'page' : undefined}>
                {label}
              </a>
            ))}
          </nav>
          {users.length === 1 ? (
            <span class="user">Acting as {user}</span>
          ) : (
            <label class="user">
              Acting as
              <select value={user} onChange={(event) => setUser(event.currentTarget.value)}>
                {users.map((name) => (
                  <option>{name}</option>
                ))}
              </select>
            </label>
          )}
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        {connection !== 'live' && <Notice tone="bad" title="Disconnected." text={DISCONNECTED[connection]} />}
        <Page key={`${user} ${hash}`} route={route} />
      </main>
    </Acting.Provider>
  );
}

call<Session>('', '/session').then(
  (session) => render(<App {...session} />, document.body),
  (error: CallError) =>
    render(
      <main>
        <State title="Not connected">{error.message}</State>
      </main>,
      document.body,
    ),
);
