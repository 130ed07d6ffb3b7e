import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { PermissionSet } from '../../api/permission-schema.js';
import { roleLookup, type Application } from '../../model/application.js';
import { shownPermissions, joinSets } from '../../model/entries.js';
import type { ScopedGrant } from '../../model/scoped-grant.js';
import { unapprovedGrants, withheldFrom, type Withheld } from '../../model/standing.js';
import { printable } from '../../report/escape.js';
import { gridsOf, rowsOf, type CellState, type Grid } from '../../report/grid.js';
import { GridTable, Legend } from '../../report/html/views.js';
import { searchGrants } from '../../usecases/search.js';
import { Fold } from './fold.js';
import { Paged } from './parts.js';

const OPEN_AT_FIRST = 3;

function layersOf(application: Application, granted: PermissionSet = {}): [CellState, ScopedGrant[]][] {
  const { request, roles } = application;
  const withheld = withheldFrom(application);
  const grantsIn = (set: PermissionSet): ScopedGrant[] =>
    shownPermissions(set, request.metadata.namespace!, roleLookup(roles)).grants;
  const because = (...causes: Withheld['why'][]): ScopedGrant[] =>
    grantsIn(joinSets(withheld.filter(({ why }) => causes.includes(why)).map(({ set }) => set)));
  return [
    ['granted', grantsIn(granted)],
    ['unapproved', unapprovedGrants(application)],
    ['cut', because('cut')],
    ['pending', because('pending', 'rejected', 'blocked', 'not-held')],
    ['declined', because('declined')],
  ];
}

const hasChange = ({ layers }: Grid): boolean => layers.some(({ state }) => state !== 'granted');

export function Grids({
  application,
  granted,
  query,
}: {
  application: Application;
  granted?: PermissionSet;
  query: string;
}): JSX.Element | null {
  const layers = useMemo(() => layersOf(application, granted), [application, granted]);
  const grids = useMemo(() => {
    const found = gridsOf(layers.map(([state, grants]) => [state, searchGrants(grants, query)]));
    return found.sort((a, b) => Number(hasChange(b)) - Number(hasChange(a)));
  }, [layers, query]);
  // Without what is granted, an empty cell would read as "not held".
  if (grids.length === 0 || !granted) return null;
  return (
    <>
      <h2>By resource and verb</h2>
      <Legend states={layers.filter(([, grants]) => grants.length > 0).map(([state]) => state)} />
      {grids.map((grid, position) => (
        <Fold key={grid.title} kind="card" summary={printable(grid.title)} startsOpen={position < OPEN_AT_FIRST}>
          {() => <Cells grid={grid} />}
        </Fold>
      ))}
    </>
  );
}

function Cells({ grid }: { grid: Grid }): JSX.Element {
  const rows = useMemo(() => {
    // What is not granted comes first, so that a long grid does not hide it on a later page.
    const changed = new Set(
      rowsOf({ ...grid, layers: grid.layers.filter(({ state }) => state !== 'granted') }).map(({ label }) => label),
    );
    return rowsOf(grid).sort((a, b) => Number(changed.has(b.label)) - Number(changed.has(a.label)));
  }, [grid]);
  return (
    <Paged items={rows} noun="resources">
      {(shown) => <GridTable grid={grid} rows={shown} />}
    </Paged>
  );
}
