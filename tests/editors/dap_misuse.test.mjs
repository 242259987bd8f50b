// Whatever an editor sends, and however it goes, it gets an error and the board is given back.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Editor } from './editor.mjs';
import { assertConforms } from './specification.mjs';
import { eventually, isAlive, lineOf, Workspace } from './workspace.mjs';

async function startWaiting(t) {
  const workspace = new Workspace(t);
  const editor = await new Editor(workspace).open({ program: workspace.compile(), args: ['wait'] });
  await editor.ask('configurationDone');
  const [, pid] = await editor.printed(/waiting (\d+)/);
  assert.ok(workspace.isHeld);
  return { workspace, editor, pid };
}

const framed = (body) => `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;

async function refusalOf(editor, bytes) {
  const before = editor.messages.length;
  editor.child.stdin.write(bytes);
  const response = await eventually(() =>
    editor.messages.slice(before).find(({ type }) => type === 'response'),
  );
  assert.equal(response.success, false);
  return response.message;
}

test('requests out of order, and faulty configurations, are refused with the cause', async (t) => {
  const workspace = new Workspace(t);
  const program = workspace.compile();
  const editor = new Editor(workspace);
  await assert.rejects(editor.ask('launch', { program }), /`initialize` must come first/);
  await editor.ask('initialize');
  await assert.rejects(editor.ask('initialize'), /has come before/);
  for (const command of ['configurationDone', 'threads', 'next', 'setBreakpoints', 'pause']) {
    await assert.rejects(editor.ask(command), /no session/);
  }
  for (const [configuration, cause] of [
    [{}, /"program" must be given/],
    [{ program: 5 }, /"program" must be a string/],
    [{ program, args: [1] }, /"args" must be a list of strings/],
    [{ program, environment: ['A=1'] }, /"environment" must be/],
    [{ program, env: { 'A=B': 'x' } }, /A=B/],
    [
      { program, envFile: workspace.write('bad.env', 'A=1\nB') },
      /bad.env:2: this is not NAME=VALUE/,
    ],
    [{ program, envFile: workspace.write('wide.env', Buffer.from('A=1', 'utf16le')) }, /UTF-16/],
    [{ program, onAPIError: 'maybe' }, /"onAPIError" must be/],
    [{ program, debuggerOn: 'moon' }, /auto, board, host/],
    [{ program, board: { clock: 'pin' } }, /clock/],
    [{ program, target: 'absent' }, /absent/],
    [{ program: 'absent', deploy: false }, /no program 'absent'/],
    [{ program, initCommands: ['nonsense'] }, /nonsense: Undefined command/],
    [{ coreFile: 'shapes.cc' }, /shapes.cc/],
  ]) {
    await assert.rejects(editor.ask('launch', configuration), cause);
  }
  workspace.write('shapes.cc', 'int main() { oops }');
  await assert.rejects(editor.ask('launch', { program: 'shapes' }), /build/);
  assert.match(editor.output('console'), /shapes.cc:1:14: error/);
  assert.ok(!workspace.isHeld);

  await editor.ask('launch', { program });
  await assert.rejects(editor.ask('launch', { program }), /has already served a session/);
  await assert.rejects(editor.ask('continue', { threadId: 1 }), /not being run/);
  await editor.leave();
  assert.ok(!workspace.isHeld);
  assertConforms([editor.messages]);
});

test('malformed and oversized requests get an error, and the session goes on', async (t) => {
  const { workspace, editor, pid } = await startWaiting(t);
  await editor.move('pause', { threadId: 1 });
  const request = (command, more) =>
    framed(`{"seq":9999,"type":"request","command":"${command}",${more}}`);
  for (const [bytes, cause] of [
    [framed('{"seq":'), /not a JSON object/],
    [framed(''), /not a JSON object/],
    [framed('[]'), /not a JSON object/],
    [framed('{"type":"event"}'), /not a request/],
    [framed(' '.repeat(3 << 20)), /limit is 1 MiB/],
    [
      request('scopes', `"arguments":{"frameId":${'['.repeat(200_000)}${']'.repeat(200_000)}}`),
      /arguments of scopes/,
    ],
    [request('scopes', '"arguments":[]'), /not an object/],
    [request('scopes', '"arguments":{}'), /'frameId' not found/],
    [request('stackTrace', '"arguments":{"threadId":"one"}'), /must be number/],
    [request('stackTrace', '"arguments":{"threadId":-1}'), /no thread -1/],
    [request('next', '"arguments":{"threadId":77}'), /77/],
    [request('variables', '"arguments":{"variablesReference":123456}'), /no frame or variable/],
    [request('readMemory', '"arguments":{"memoryReference":"0x10","count":99999999999}'), /1 MiB/],
    [
      request('disassemble', '"arguments":{"memoryReference":"main","instructionCount":1}'),
      /no address/,
    ],
    [request('jdbg/focus', '"arguments":{"gpu":1}'), /ThreadId/],
    [request('configurationDone', '"arguments":null'), /done already/],
    [request('nonsense', '"arguments":{}'), /no request 'nonsense'/],
  ]) {
    assert.match(await refusalOf(editor, bytes), cause);
  }
  await assert.rejects(editor.evaluate('1\n-gdb-exit\n'));
  assert.equal((await editor.evaluate('6 * 7')).result, '42');

  assert.match(await refusalOf(editor, 'hello\r\n\r\n'), /no Content-Length/);
  assert.equal(await editor.child.exited, 125);
  assert.ok(!workspace.isHeld && !isAlive(pid));
});

for (const [name, end] of [
  [
    'closes its end in the middle of a message',
    (child) => child.stdin.end('Content-Length: 9\r\n\r\n{'),
  ],
  ['sends SIGTERM', (child) => child.kill('SIGTERM')],
]) {
  test(`an editor that ${name} gives the board back`, async (t) => {
    const { workspace, editor, pid } = await startWaiting(t);
    end(editor.child);
    assert.equal(await editor.child.exited, 0);
    assert.ok(!workspace.isHeld && !isAlive(pid));
  });
}

test('a launch that waits for the board can be cancelled', async (t) => {
  const workspace = new Workspace(t);
  workspace.run('env', 'JDBG_HOLDER=other', 'jdbg', 'board', 'hold');
  const editor = new Editor(workspace);
  await editor.ask('initialize');
  const launch = assert.rejects(
    editor.ask('launch', { program: workspace.compile() }),
    /cancelled/,
  );
  await editor.printed(/waiting for 'local'/, 'console');
  assert.equal(workspace.waiting, 1);
  await editor.cancelLatest();
  await launch;
  await eventually(() => workspace.waiting === 0);
  await editor.leave();
});

test('Stop ends a build with all its processes', async (t) => {
  const workspace = new Workspace(t);
  const started = workspace.makeBuildHang();
  const editor = new Editor(workspace);
  await editor.ask('initialize');
  const launch = assert.rejects(editor.ask('launch', { program: 'shapes' }), /cancelled/);
  const pid = await started();
  await editor.leave();
  await launch;
  assert.ok(!isAlive(pid));
});

test('a pause or a cancel ends an evaluation', async (t) => {
  const { editor } = await startWaiting(t);
  await editor.move('pause', { threadId: 1 });
  for (const end of [() => editor.ask('pause', { threadId: 1 }), () => editor.cancelLatest()]) {
    const evaluation = assert.rejects(editor.evaluate('(int)sleep(600)'), /cancelled/);
    await sleep(300);
    await end();
    await evaluation;
    assert.equal((await editor.evaluate('6 * 7')).result, '42');
  }
  await editor.leave();
});

test('the next editor resumes the session of one that was killed, with its own breakpoints', async (t) => {
  const workspace = new Workspace(t);
  const first = await new Editor(workspace).open({ program: workspace.compile() });
  const logPoint = { line: lineOf('returns'), logMessage: 'got {result}' };
  await first.breakAt([{ line: lineOf('sum') }, logPoint]);
  await first.move('configurationDone');
  first.child.kill('SIGKILL');
  await first.child.exited;

  const next = await new Editor(workspace).open({ session: '' }, 'attach');
  assert.equal((await next.move('configurationDone')).line, lineOf('sum'));
  assert.equal((await next.move('next')).reason, 'step');
  await next.breakAt([logPoint, { line: lineOf('report') }]);
  assert.equal((await next.move('continue')).line, lineOf('report'));
  assert.deepEqual(next.output('console').match(/got \d/g), ['got 1', 'got 4', 'got 9']);
  await next.leave();
});
