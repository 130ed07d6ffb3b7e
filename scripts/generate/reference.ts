// The reference pages, from the values that the product itself runs on.
import type { Command } from 'commander';
import { UNRESOLVED_FINDINGS } from '../../src/analysis/compare.js';
import { schemaOf, type OpenApiSchema } from '../../src/api/definition.js';
import { DEFINITIONS } from '../../src/api/definitions.js';
import { createProgram } from '../../src/cli/program.js';
import { RISKS, WILDCARD } from '../../src/rbac/risk-list.js';
import { REMARKS, UNRESOLVED_REASONS } from '../../src/report/findings.js';
import { describeRules } from '../../src/report/words.js';

const cell = (text = ''): string => text.replace(/[|*<]/g, '\\$&');
const table = (header: string[], rows: string[][]): string =>
  [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |\n`).join('');
const code = (text: string): string => `\`${text}\``;

export function risksReference(): string {
  const risks = [...RISKS, { ...WILDCARD, rules: [] }].map(
    ({ id, rules, alsoNeeds, why, cluster, namespace = '–', kubeSystem = namespace, named = 'same' }) => {
      const matches =
        rules.length > 0
          ? describeRules(rules) + (alsoNeeds ? `, together with: ${describeRules(alsoNeeds)}` : '')
          : 'a wildcard over all API groups, or over the resources of a built-in one';
      return [code(id), cluster, kubeSystem, namespace, named, cell(why), cell(matches)];
    },
  );
  const unresolved = Object.entries(UNRESOLVED_FINDINGS).map(([kind, { id, level }]) => [
    code(id),
    level,
    cell(UNRESOLVED_REASONS[kind]),
  ]);
  return `## Risks\n\n${table(['Id', 'Cluster', 'kube-system', 'Other namespace', 'With names', 'Why', 'Matches any of'], risks)}
## Unresolved access\n\n${table(['Id', 'Level', 'Why'], unresolved)}
## Remarks on how a package is written\n\n${table(
    ['Id', 'Why'],
    Object.entries(REMARKS).map(([id, why]) => [code(id), cell(why)]),
  )}`;
}

/** Shapes that recur are described once. */
const SHARED: Record<string, string> = {
  verbs: 'Rule',
  serviceAccountName: 'Entry',
  matchLabels: 'Selector',
  apiGroup: 'Subject',
  lastTransitionTime: 'Condition',
};

export function resourcesReference(): string {
  const shared = new Map<string, Record<string, OpenApiSchema>>();
  const rowsOf = ({ properties = {}, required = [] }: OpenApiSchema, prefix: string): string[][] =>
    Object.entries(properties).flatMap(([name, field]) => {
      const inner = field.items ?? field;
      const shape = Object.keys(inner.properties ?? {})
        .map((key) => SHARED[key])
        .find(Boolean);
      if (shape) shared.set(shape, { ...shared.get(shape), ...inner.properties });
      const type = `${field.items ? 'list of ' : ''}${shape ?? inner.enum?.join(', ') ?? inner.type}${required.includes(name) ? ' (required)' : ''}`;
      return [
        [code(prefix + name), type, cell(field.description)],
        ...(shape ? [] : rowsOf(inner, `${prefix}${name}${field.items ? '[]' : ''}.`)),
      ];
    });
  const header = ['Field', 'Type', 'Meaning'];
  const kinds = DEFINITIONS.map((definition) => {
    const { kind, shortName, namespaced, description } = definition;
    const { spec, status } = schemaOf(definition).properties!;
    const rows = [...rowsOf(spec!, 'spec.'), ...rowsOf(status ?? {}, 'status.')].filter(
      ([field]) => !/conditions|observedGeneration/.test(field!),
    );
    return `## ${kind}\n\n${description} It is ${namespaced ? 'namespaced' : 'cluster-scoped'}, and its short name is ${code(shortName)}.\n\n${table(header, rows)}`;
  });
  const shapes: string[] = [];
  for (const [name, properties] of shared) shapes.push(`## ${name}\n\n${table(header, rowsOf({ properties }, ''))}`);
  return [...kinds, ...shapes].join('\n');
}

export function commandsReference(): string {
  const leaves = (command: Command, path: string): [string, Command][] =>
    command.commands.length > 0
      ? command.commands.flatMap((child) => leaves(child, `${path} ${child.name()}`))
      : [[path, command]];
  const commands = leaves(createProgram(), 'remit');
  const flagsOf = (name: string): Command['options'] => commands.find(([path]) => path === `remit ${name}`)![1].options;
  const groups = {
    Source: flagsOf('review').slice(0, 16),
    Profile: flagsOf('render').slice(16, 19),
    Cluster: flagsOf('status').slice(0, 6),
  };
  const row = ({ flags, description, argChoices, defaultValue }: Command['options'][number]): string[] => [
    code(flags),
    cell(
      `${description}${argChoices ? `: ${argChoices.join(', ')}` : ''}${defaultValue === undefined ? '' : ` (default: ${defaultValue})`}`,
    ),
  ];
  const sections = commands.map(([path, command]) => {
    const isOwn = (flag: { long?: string }): boolean => command.options.some(({ long }) => long === flag.long);
    const used = Object.entries(groups).filter(([, flags]) => flags.every(isOwn));
    const own = command.options.filter(
      (option) =>
        option.defaultValue !== undefined || !used.some(([, flags]) => flags.some(({ long }) => long === option.long)),
    );
    const usage = [
      path,
      ...command.registeredArguments.map((argument) =>
        argument.required ? argument.name().toUpperCase() : `[${argument.name().toUpperCase()}]`,
      ),
    ].join(' ');
    const takes =
      used.length > 0
        ? ` Takes the ${used
            .map(([name]) => name.toLowerCase())
            .join(', ')
            .replace(/, (?!.*,)/, ' and ')} options.`
        : '';
    const description = command.description().replace(/^./, (first) => first.toUpperCase());
    return `### ${code(usage)}\n\n${description}.${takes}\n${own.length > 0 ? `\n${table(['Option', 'Meaning'], own.map(row))}` : ''}`;
  });
  return [
    '## Commands\n',
    ...sections,
    ...Object.entries(groups).map(
      ([name, flags]) => `## ${name} options\n\n${table(['Option', 'Meaning'], flags.map(row))}`,
    ),
  ].join('\n');
}
