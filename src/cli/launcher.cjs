#!/usr/bin/env node
// Runs the bundled command with the bytecode that the build recorded for it, which halves the time of a review.
// V8 ignores bytecode from another version of Node or other flags, and compiles as usual.
const { readFileSync, writeFileSync } = require('node:fs');
const { Script } = require('node:vm');

const OFFLINE = ['review', 'diff', 'lock', 'check', 'render', 'aggregate', 'trim'];
const SERVE = ['controller', 'ui', 'sandbox'];
const command = process.argv.slice(2).find((word) => word !== '--');
const bundle = OFFLINE.includes(command) ? 'offline' : SERVE.includes(command) ? 'serve' : 'cluster';
const filename = `${__dirname}/${bundle}.js`;
const cache = `${__dirname}/${[...OFFLINE, 'controller', 'who-can'].includes(command) ? command : bundle}.bytecode`;

const recording = process.env.REMIT_RECORD_BYTECODE;
const script = new Script(readFileSync(filename, 'latin1'), {
  filename,
  cachedData: recording ? undefined : readFileSync(cache),
});
if (recording) process.on('exit', () => writeFileSync(cache, script.createCachedData()));
script.runInThisContext()(require, __filename, __dirname);
