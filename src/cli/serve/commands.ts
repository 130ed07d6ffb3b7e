import { InvalidArgumentError, Option, type Command } from 'commander';
import { CONSOLE_PORT, DEFAULT_SCOPE, DEFAULT_SESSION } from '../../deploy/console-defaults.js';
import { DEFAULT_RETENTION } from '../../model/retention.js';
import { repeated, withClusterOptions } from '../options.js';

function port(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('It must be a port number.');
  return Number(text);
}

export function registerServeCommands(program: Command): void {
  program.commandsGroup('Run:');

  withClusterOptions(
    program
      .command('ui')
      .option('--context <name>', 'a kubeconfig context; repeat it for one inbox of several clusters', repeated),
  )
    .description(
      'serve the web console on loopback, acting with your kubeconfig; repeat --context for several clusters',
    )
    .option('--port <port>', 'the port (default: a free one)', port)
    .action(async (flags) => (await import('./ui.js')).runUi(flags));

  program
    .command('console')
    .description('serve one console for a team, acting with the OIDC token of whoever signs in')
    .requiredOption(
      '--url <address>',
      'where browsers find it; the provider must allow ADDRESS/signed-in as a redirect',
    )
    .requiredOption('--issuer <address>', 'the OIDC issuer that the API server trusts')
    .requiredOption('--client-id <id>', 'a client that the API server accepts; REMIT_CLIENT_SECRET holds its secret')
    .option('--scope <scopes>', 'what to ask the provider for', DEFAULT_SCOPE)
    .option('--session-lifetime <span>', 'the longest that a sign-in lasts', DEFAULT_SESSION)
    .requiredOption('--server <address>', 'the API server')
    .option('--certificate-authority <file>', "the API server's CA (default: the system's)")
    .option('--listen <address>', 'the address to listen on; :: is every IPv4 and IPv6 address', '127.0.0.1')
    .option('--port <port>', 'the HTTP port, behind whatever ends TLS', port, CONSOLE_PORT)
    .action(async (flags) => (await import('./console.js')).runConsole(flags));

  program
    .command('sandbox')
    .description('run a local cluster with Remit and examples in it, until Ctrl-C')
    .option('--dir <folder>', 'where its files go; FOLDER/kubeconfig appears when it is ready')
    .option('--empty', 'leave out the examples')
    .option('--team', 'also run the shared console, with an identity provider to sign in at')
    .action(async (flags) => (await import('./sandbox.js')).runSandbox(flags));

  withClusterOptions(
    program
      .command('controller')
      .option('-n, --namespace <name>', "Remit's own namespace (default: the pod's, or remit-system)"),
  )
    .description('run the controller and its webhooks')
    .option(
      '--listen <address>',
      'the address for webhooks, probes and metrics; :: is every IPv4 and IPv6 address',
      '127.0.0.1',
    )
    .option('--webhook-port <port>', 'the HTTPS port of the webhooks', port, 9443)
    .option('--health-port <port>', 'the HTTP port of /healthz, /readyz and /metrics', port, 8080)
    .option('--certificate-lifetime <span>', 'how long the certificate lasts; it is renewed halfway', '365d')
    .option('--drain <span>', 'how long to go on serving after SIGTERM', '0')
    .addOption(
      new Option('--keep-records-for <span>', 'how long the history keeps a record')
        .env('REMIT_KEEP_RECORDS_FOR')
        .default(DEFAULT_RETENTION.keepFor),
    )
    .addOption(
      new Option('--max-records <count>', 'how many records the history keeps')
        .env('REMIT_MAX_RECORDS')
        .default(String(DEFAULT_RETENTION.maxRecords)),
    )
    .addOption(
      new Option('--console-url <url>', "the console's address, for the links in notifications").env(
        'REMIT_CONSOLE_URL',
      ),
    )
    .option('--log-level <level>', 'debug, info, warn or error', 'info')
    .action(async (flags) => (await import('./controller.js')).runControllerCommand(flags));
}
