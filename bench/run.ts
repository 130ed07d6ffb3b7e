// npm run bench [-- SUITE...] prints one Markdown table; each row also goes to stderr as it is measured.
import { adopt } from './adopt.js';
import { approvals } from './approvals.js';
import { commands } from './commands.js';
import { webConsole } from './console.js';
import { guard } from './guard.js';
import { limits } from './limits.js';
import { rows } from './measure.js';
import { offline } from './offline.js';
import { people } from './people.js';
import { remote } from './remote.js';
import { scan } from './scan.js';
import { repository } from './repository.js';
import { setup } from './setup.js';
import { organizations, tenancy } from './tenancy.js';
import { trim } from './trim.js';
import { availableParallelism, cpus } from 'node:os';

const SUITES = {
  offline,
  repository,
  remote,
  limits,
  trim,
  approvals,
  adopt,
  people,
  commands,
  tenancy,
  organizations,
  guard,
  scan,
  console: webConsole,
  setup,
};
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SUITES);
if (!chosen.every((name) => name in SUITES)) throw new Error(`the suites are: ${Object.keys(SUITES).join(', ')}`);
for (const name of chosen) await SUITES[name]();

const header = ['Measure', 'Input', 'Remit', 'Baseline', 'Ratio', 'Target'];
console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0].model}.\n`);
for (const cells of [header, header.map(() => '---'), ...rows]) console.log(`| ${cells.join(' | ')} |`);
