// `jdbg-gdb` under programs that drive gdb themselves.

import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { Editor } from './editor.mjs';
import { eventually, isAlive, lineOf, ROOT, Workspace } from './workspace.mjs';

function batch(workspace, commands, ...more) {
  const words = [
    '-q',
    '-nx',
    '--batch',
    ...commands.flatMap((command) => ['-ex', command]),
    ...more,
  ];
  return spawnSync('jdbg-gdb', words, { ...workspace.options, encoding: 'utf8' });
}

// Returns a function that waits for a pattern, in the output since the last one.
function watch(child) {
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (output += data));
  return async (pattern) => {
    const match = await eventually(() => pattern.exec(output)).catch(() =>
      assert.fail(`no ${pattern} in ${output}`),
    );
    output = output.slice(match.index + match[0].length);
    return match;
  };
}

test("gdb's own arguments apply, and each run sends the program if it changed", (t) => {
  const workspace = new Workspace(t);
  const program = workspace.compile();
  assert.match(batch(workspace, [], '--version').stdout, /GNU gdb/);
  const { stdout, status } = batch(
    workspace,
    [
      'shell jdbg session list',
      'break Square',
      'set environment A=1 2',
      'run',
      'info proc exe',
      'delete',
      'continue',
      'shell sed -i s/total.%d/sum\\ %d/ shapes.cc && sleep 1 && g++ -g shapes.cc -o ready',
      'run $A',
      'quit 7',
    ],
    '--args',
    program,
    'a b',
  );
  assert.equal(status, 7);
  assert.doesNotMatch(stdout, /debug ready/);
  for (const expected of [
    /Breakpoint 1, Square \(n=1\)/,
    /exe = '.*\/deploys\/.*ready'/,
    /\[a b\]\ntotal 14/,
    /\[1 2\]\nsum 14/,
  ]) {
    assert.match(stdout, expected);
  }
  assert.ok(!workspace.isHeld);
});

test("Eclipse's cdt-gdb-adapter reaches a breakpoint", async (t) => {
  const workspace = new Workspace(t);
  const adapter = [process.execPath, `${ROOT}/node_modules/cdt-gdb-adapter/dist/debugAdapter.js`];
  const editor = await new Editor(workspace, adapter).open({
    gdb: 'jdbg-gdb',
    program: workspace.compile(),
  });
  await editor.breakAt([{ line: lineOf('returns'), condition: 'n == 3' }]);
  assert.equal((await editor.move('configurationDone')).line, lineOf('returns'));
  assert.equal((await editor.children(await editor.scope('Local'))).result.value, '9');
  assert.ok(workspace.isHeld);
  await editor.ask('disconnect');
  await eventually(() => !workspace.isHeld);
});

test('cgdb reaches a breakpoint, and shows the output', async (t) => {
  // cgdb finds no source whose path has an accent.
  const workspace = new Workspace(t, 'project');
  workspace.compile();
  Object.assign(workspace.env, { HOME: workspace.root, SHELL: '/bin/sh' });
  const tmux = (...words) => workspace.run('tmux', '-S', `${workspace.root}/tmux`, ...words);
  const screen = () => tmux('capture-pane', '-p');
  const shows = (pattern) =>
    eventually(() => pattern.test(screen())).catch(() =>
      assert.fail(`no ${pattern} in ${screen()}`),
    );
  tmux('new', '-d', '-x200', '-y50', 'cgdb -d jdbg-gdb -q ./ready; echo left $?; read line');
  workspace.atEnd(() => tmux('kill-server'));
  await shows(/gdb\)/);
  tmux('send-keys', 'tbreak Square', 'Enter', 'run', 'Enter');
  // The line comes first in cgdb's own window of source.
  await shows(/int result = n \* n;[^]*Square \(n=1\)/);
  assert.ok(workspace.isHeld);
  tmux('send-keys', 'continue', 'Enter');
  await shows(/total 14/);
  await shows(/exited with code/);
  tmux('send-keys', 'quit', 'Enter');
  await shows(/left 0/);
  await eventually(() => !workspace.isHeld);
});

test("an IDE's terminal is the program's, SIGINT pauses, and a killed gdb frees the board", async (t) => {
  const workspace = new Workspace(t);
  const tty = `${workspace.root}/tty`;
  const terminal = workspace.own(spawn('socat', ['-', `pty,link=${tty}`]));
  await eventually(() => fs.existsSync(tty));
  const gdb = workspace.own(spawn('jdbg-gdb', ['-nx', '--interpreter=mi2'], workspace.options));
  const [shown, answered] = [watch(terminal), watch(gdb)];
  gdb.stdin.write(
    `-inferior-tty-set ${tty}\n-file-exec-and-symbols "${workspace.compile()}"\n-exec-arguments echo\n-exec-run\n`,
  );
  await shown(/listening/);
  terminal.stdin.write('one\n');
  await shown(/heard one/);
  await answered(/exited-normally/);
  gdb.stdin.write('-exec-arguments wait\n-exec-run\n');
  const [, pid] = await shown(/waiting (\d+)\s/);
  await answered(/\*running/);
  gdb.kill('SIGINT');
  await answered(/\*stopped,reason="signal-received",signal-name="SIGINT"/);
  gdb.kill('SIGKILL');
  await eventually(() => !workspace.isHeld && !isAlive(pid));
});

test('it says why it cannot start, and never runs the program here instead', (t) => {
  const workspace = new Workspace(t);
  const program = workspace.compile();
  workspace.run('env', 'JDBG_HOLDER=other', 'jdbg', 'board', 'hold');
  workspace.write('jdbg.toml', '[board]\nwait = 0\n');
  const refused = batch(workspace, ['run'], program);
  assert.match(refused.stdout, /jdbg: error: .*other/);
  assert.doesNotMatch(refused.stdout, /total/);
  assert.equal(refused.status, 1);
  assert.match(batch(workspace, ['attach 999999']).stdout, /does not attach/);

  workspace.env.JDBG_CUDA_GDB = '/usr/bin/gdb';
  const unfit = batch(workspace, ['run'], program);
  assert.match(
    unfit.stderr,
    /is plain gdb\n.*Install NVIDIA's cuda-gdb-1\d-\d here, or name one in \$JDBG_CUDA_GDB/,
  );
  assert.equal(unfit.status, 125);
});

test('a run after Ctrl-C in the queue, or after a disconnect, is on the board too', async (t) => {
  const workspace = new Workspace(t);
  workspace.run('env', 'JDBG_HOLDER=other', 'jdbg', 'board', 'hold');
  const options = { ...workspace.options, detached: true };
  const gdb = workspace.own(spawn('jdbg-gdb', ['-q', '-nx', workspace.compile()], options));
  const answered = watch(gdb);
  gdb.stdin.write('break Square\nrun\n');
  await answered(/waiting for 'local'/);
  process.kill(-gdb.pid, 'SIGINT');
  await answered(/gdb\) /);
  workspace.run('env', 'JDBG_HOLDER=other', 'jdbg', 'board', 'restore');
  for (const before of ['', 'kill\ndisconnect\n']) {
    gdb.stdin.write(`${before}run\ninfo proc exe\n`);
    assert.match((await answered(/exe = '(.*)'/))[1], /deploys/);
  }
});
