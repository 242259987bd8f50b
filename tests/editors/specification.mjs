// Checks messages against the protocol's own declarations, by having TypeScript read them as values
// of those types. That finds a field that is missing, unknown or of the wrong type.

import assert from 'node:assert/strict';
import path from 'node:path';
import ts from 'typescript';
import { ROOT } from './workspace.mjs';

function typeOf({ type, event, command, success }) {
  if (type === 'response' && !success) return 'ErrorResponse';
  if (command?.startsWith('jdbg/')) return 'Response';
  return `${event ?? command}${type[0].toUpperCase()}${type.slice(1)}`.replace(/^./, (first) =>
    first.toUpperCase(),
  );
}

export function assertConforms(sessions) {
  for (const session of sessions) assert.ok(session.every(({ seq }, index) => seq === index + 1));
  const messages = sessions.flat();
  const file = path.join(ROOT, 'messages.ts');
  const lines = messages.map((one) => `(${JSON.stringify(one)}) satisfies P.${typeOf(one)};`);
  const text = [...lines, "import { DebugProtocol as P } from '@vscode/debugprotocol';"].join('\n');
  const options = { strict: true, types: [], lib: ['lib.es5.d.ts'], skipLibCheck: true };
  const host = ts.createCompilerHost(options);
  host.readFile = (name) => (name === file ? text : ts.sys.readFile(name));
  const complaints = ts.getPreEmitDiagnostics(ts.createProgram([file], options, host));
  assert.equal(ts.formatDiagnostics(complaints, host), '');
}
