import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { create } from 'tar';
import { expect, onTestFinished, test } from 'vitest';
import { download } from '../../../src/sandbox/download.js';
import { folderWith } from '../../support/cli.js';

const sha256 = (content) => createHash('sha256').update(content).digest('hex');

async function serve(files) {
  const server = createServer(({ url }, response) => response.writeHead(files[url] ? 200 : 404).end(files[url])).listen(
    0,
    '127.0.0.1',
  );
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

test('installs a bare program and one from an archive', async () => {
  const folder = folderWith({ 'v1/tool': 'packed' });
  const archive = await create({ gzip: true, cwd: folder }, ['v1']).concat();
  const sums = `${sha256('x')}  other.tar.gz\n${sha256(archive)}  tool.tar.gz\n`;
  const base = await serve({ '/bare': 'bare', '/bare.sha256': sha256('bare'), '/tool.tar.gz': archive, '/SUMS': sums });
  await download({ url: `${base}/bare`, checksums: `${base}/bare.sha256` }, join(folder, 'bin/a'));
  await download({ url: `${base}/tool.tar.gz`, checksums: `${base}/SUMS`, member: 'v1/tool' }, join(folder, 'bin/b'));
  expect(['a', 'b'].map((name) => readFileSync(join(folder, 'bin', name), 'utf8'))).toEqual(['bare', 'packed']);
  expect(statSync(join(folder, 'bin/b')).mode & 0o100).toBeTruthy();
});

test('installs nothing that fails its checksum, or has none', async () => {
  const destination = join(folderWith(), 'tool');
  const base = await serve({ '/tool': 'tampered', '/tool.sha256': sha256('original') });
  await expect(download({ url: `${base}/tool`, checksums: `${base}/tool.sha256` }, destination)).rejects.toThrow(
    'does not match',
  );
  await expect(download({ url: `${base}/tool`, checksums: `${base}/none` }, destination)).rejects.toThrow('404');
  expect(existsSync(destination)).toBe(false);
});
