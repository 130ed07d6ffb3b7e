import { readFileSync } from 'node:fs';

const dockerfile = readFileSync(new URL('../Dockerfile', import.meta.url), 'utf8');

/** The flags that Node runs with in the image. */
export const IMAGE_NODE_FLAGS = JSON.parse(/^ENTRYPOINT (.*)$/m.exec(dockerfile)[1]).filter((word) =>
  word.startsWith('-'),
);
