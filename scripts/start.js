// `npm start` runs the sandbox, and `npm start -- ARGS` any command, from the folder where npm was called.
if (process.argv.length === 2) process.argv.push('sandbox');
process.chdir(process.env.INIT_CWD ?? '.');
await import('../dist/bin/remit.js');
