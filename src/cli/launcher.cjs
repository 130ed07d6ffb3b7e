#!/usr/bin/env node
// Runs the bundled command with the bytecode that the build recorded for it, which halves the time of a review.
// V8 ignores bytecode from another version of Node or other flags, and compiles as usual.
const { readFileSync, writeFileSync } = require('node:fs');
const { Script } = require('node:vm');

const OFFLINE = ['review', 'diff', 'lock', 'check', 'render', 'aggregate', 'trim'];
const command = [...OFFLINE, 'controller'].includes(process.argv[2]) ? process.argv[2] : 'all';
const filename = `${__dirname}/${OFFLINE.includes(command) ? 'offline' : 'all'}.js`;
const cache = `${__dirname}/${command}.bytecode`;

const recording = process.env.REMIT_RECORD_BYTECODE;
const script = new Script(readFileSync(filename, 'latin1'), {
  filename,
  cachedData: recording ? undefined : readFileSync(cache),
});
if (recording) process.on('exit', () => writeFileSync(cache, script.createCachedData()));
script.runInThisContext()(require, __filename, __dirname);
