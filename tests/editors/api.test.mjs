// `jdbg serve`, through grpc-js and grpcurl.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import grpc from '@grpc/grpc-js';
import { serve } from './server.mjs';
import { CACHE, eventually, FAULTS, isAlive, lineOf, ROOT, Workspace } from './workspace.mjs';

test('grpc-js builds, deploys and debugs a program twice', async (t) => {
  const workspace = new Workspace(t);
  const { call, next, output, events } = await serve(workspace);
  assert.deepEqual(
    (await call('ListTargets')).targets.map(({ name }) => name),
    ['local'],
  );
  assert.match((await call('Build')).artifacts[0], /shapes$/);
  assert.deepEqual((await call('Deploy')).programs, ['shapes']);
  await next('progress');
  assert.match(output('JDBG'), /shapes\.cc\.o/);

  await call('Start', { launch: { program: 'shapes', deploy: false } });
  const wanted = {
    file: 'shapes.cc',
    breakpoints: [{ line: lineOf('square'), condition: 'n == 3' }],
  };
  const { breakpoints } = await call('SetBreakpoints', wanted);
  assert.deepEqual((await call('SetBreakpoints', wanted)).breakpoints, breakpoints);
  await call('Resume', { motion: 'RUN' });
  const stop = await next('stopped');
  assert.deepEqual(
    [stop.reason, stop.breakpoint_id, stop.thread.cpu],
    ['BREAKPOINT', breakpoints[0].id, 1],
  );
  await call('Resume', { motion: 'STEP_OVER' });
  assert.equal((await next('stopped')).reason, 'STEP');
  const { frames } = await call('GetStack');
  assert.deepEqual(
    frames.map(({ place }) => [place.file, place.line]),
    [
      [workspace.source, lineOf('returns')],
      [workspace.source, lineOf('sum')],
    ],
  );
  assert.deepEqual(
    (await call('ListVariables')).variables.map(({ name, value }) => `${name}=${value}`),
    ['n=3', 'result=9'],
  );
  const main = { level: 1 };
  assert.equal(
    (await call('ListVariables', { frame: main, parent: 'shape.sides', start: 2 })).variables[0]
      .value,
    '5',
  );
  const name = await call('Evaluate', { frame: main, expression: 'shape.name' });
  assert.equal(
    String((await call('ReadMemory', { address: name.value.split(' ')[0], size: 3 })).data),
    'tri',
  );
  await assert.rejects(
    call('Evaluate', { frame: { level: 9 }, expression: 'result = 0' }),
    /Not enough frames/,
  );
  await call('Evaluate', { expression: 'result += 1' });
  assert.match((await call('Execute', { command: 'info locals' })).output, /result = 10/);
  await call('Resume');
  assert.equal((await next('exited')).code, 15);
  assert.match(output('PROGRAM'), /^total 15/);
  await call('End');
  assert.equal((await next('ended')).error, '');
  assert.ok(!workspace.isHeld);

  await call('Start', { launch: { program: 'shapes', arguments: ['echo'], deploy: false } });
  await call('Resume', { motion: 'RUN' });
  await call('WriteInput', { data: Buffer.from('one\n') });
  await next('exited');
  assert.match(output('PROGRAM'), /heard one/);
  assert.ok(events.every(({ number }, index) => number === index + 1));
});

test('grpcurl finds the API by reflection, and reads a GPU dump', async (t) => {
  const workspace = new Workspace(t);
  const { socket } = await serve(workspace);
  const call = (method, request = {}) =>
    JSON.parse(
      workspace.run(
        `${CACHE}/grpcurl/bin/grpcurl`,
        '-plaintext',
        '-d',
        JSON.stringify(request),
        `unix://${socket}`,
        `jdbg.v1.Debug/${method}`,
      ),
    );
  const file = workspace.unpackDump('one_thread_write');
  assert.equal(call('Explain', { file }).fault.location.line, 5);
  const { stopped } = call('Start', { dump: { file }, source_roots: [FAULTS] });
  assert.deepEqual([stopped.reason, stopped.thread.gpu.thread], ['GPU_FAULT', { x: 77 }]);
  assert.equal(call('GetStack').frames.at(-1).place.file, `${FAULTS}/one_thread_write.cu`);
  const [group] = call('GroupGpuThreads').groups;
  assert.deepEqual([group.kernel, group.count], ['scatter', '128']);
  assert.equal(
    call('ReadArray', { expression: 'out', sizes: ['16', '128'], save_to: 'a.png' }).memory,
    'GPU',
  );
  assert.ok(fs.existsSync(`${workspace.folder}/a.png`));
  call('Focus', group.first);
  assert.deepEqual(call('ListThreads').focus, group.first);
  assert.equal(
    call('CompareGpuThreads', { expression: 'threadIdx.x', whole_block: true }).values.length,
    128,
  );
  call('End');
});

test('faulty calls get an error, and the end of the IDE gives the board back', async (t) => {
  const workspace = new Workspace(t);
  const { call, child, socket, output, next } = await serve(workspace);
  const { FAILED_PRECONDITION, INVALID_ARGUMENT, RESOURCE_EXHAUSTED } = grpc.status;
  assert.equal(fs.statSync(socket).mode & 0o777, 0o600);
  for (const taken of [socket, workspace.source]) {
    assert.match(
      String(spawnSync('jdbg', ['serve', '--socket', taken], workspace.options).stderr),
      /is in use/,
    );
  }
  await assert.rejects(call('GetStack'), { code: FAILED_PRECONDITION, details: /no session/ });
  await assert.rejects(call('Start'), { code: INVALID_ARGUMENT, details: /nothing to debug/ });
  await assert.rejects(call('Build', { profile: 'fast' }), { code: INVALID_ARGUMENT });
  const start = { launch: { program: workspace.compile(), arguments: ['wait'] } };
  await call('Start', start);
  await assert.rejects(call('Start', start), { code: FAILED_PRECONDITION, details: /already/ });
  await assert.rejects(call('Resume', { motion: 99 }), { code: INVALID_ARGUMENT });
  await assert.rejects(call('Evaluate', { expression: '1'.repeat(2 << 20) }), {
    code: RESOURCE_EXHAUSTED,
  });
  await assert.rejects(call('ReadMemory', { address: 'x', size: 1 }), { code: INVALID_ARGUMENT });
  await call('Resume', { motion: 'RUN' });
  const [, pid] = await eventually(() => /waiting (\d+)\n/.exec(output('PROGRAM')));
  assert.ok((await call('ListTargetProcesses')).processes.some((one) => one.pid === Number(pid)));
  await assert.rejects(call('Resume'), { code: FAILED_PRECONDITION, details: /running/ });

  child.stdin.end();
  assert.equal(await child.exited, 0);
  await next('ended');
  assert.ok(!workspace.isHeld && !isAlive(pid) && !fs.existsSync(socket));
});

test('a slow reader of events loses no output', async (t) => {
  const workspace = new Workspace(t);
  const { call, next, output, stream } = await serve(workspace);
  await call('Start', { launch: { program: ':/usr/bin/seq', arguments: ['1500000'] } });
  stream.pause();
  await call('Resume', { motion: 'RUN' });
  setTimeout(() => stream.resume(), 3000);
  await next('exited');
  assert.ok(output('PROGRAM') === Array.from({ length: 1500000 }, (_, i) => `${i + 1}\n`).join(''));
});

test('a reader of events that has stalled blocks no call', async (t) => {
  const workspace = new Workspace(t);
  const { call, stream } = await serve(workspace);
  await call('Start', { launch: { program: ':/usr/bin/yes' } });
  stream.pause();
  await call('Resume', { motion: 'RUN' });
  await sleep(3000);
  await call('Pause');
  await eventually(() => call('Evaluate', { expression: '6 * 7' }).catch(() => false));
  await call('End');
  assert.ok(!workspace.isHeld);
});

test('Run and Test give verdicts', async (t) => {
  const workspace = new Workspace(t);
  fs.appendFileSync(
    `${workspace.folder}/CMakeLists.txt`,
    'enable_testing()\nadd_test(NAME fails COMMAND shapes)\nadd_test(NAME passes COMMAND true)\n',
  );
  const { call, output, events } = await serve(workspace);
  const ran = await call('Run', {
    launch: { program: 'shapes', arguments: ['echo'] },
    input: Buffer.from('one\n'),
  });
  assert.equal(ran.exit_code, 0);
  await eventually(() => /heard one/.test(output('PROGRAM')));
  assert.equal((await call('Run', { launch: { program: 'shapes' } })).exit_code, 14);
  const hung = {
    launch: { program: 'shapes', arguments: ['wait'] },
    options: { timeout_seconds: 0.3 },
  };
  assert.equal((await call('Run', hung)).exit_code, 124);

  const report = await call('Test');
  assert.equal(report.exit_code, 1);
  assert.deepEqual(report.tests.map(({ name }) => name).sort(), ['fails', 'passes']);
  await eventually(() => events.some(({ test_result: result }) => result?.name === 'passes'));
  assert.equal((await call('Test', { tests_regex: 'passes' })).exit_code, 0);
});

test('a cancelled call ends its build, its program, or its wait for the board', async (t) => {
  const workspace = new Workspace(t);
  const { call, client, output } = await serve(workspace);
  const launch = { program: workspace.compile(), arguments: ['wait'] };
  const run = client.Run({ launch }, () => {});
  const [, program] = await eventually(() => /waiting (\d+)\n/.exec(output('PROGRAM')));
  run.cancel();
  await eventually(() => !isAlive(program) && !workspace.isHeld);

  workspace.run('env', 'JDBG_HOLDER=other', 'jdbg', 'board', 'hold');
  const start = client.Start({ launch }, () => {});
  await eventually(() => workspace.waiting === 1);
  start.cancel();
  await eventually(() => workspace.waiting === 0);
  workspace.run('env', 'JDBG_HOLDER=other', 'jdbg', 'board', 'restore');
  await call('Start', { launch });
  await call('End');

  const started = workspace.makeBuildHang();
  const build = client.Build({}, () => {});
  const compiler = await started();
  build.cancel();
  await eventually(() => !isAlive(compiler));
});

test("the manual's client works", async (t) => {
  const workspace = new Workspace(t);
  const printed = workspace.run(
    process.execPath,
    `${ROOT}/examples/api/client.mjs`,
    workspace.compile(),
    'Square',
  );
  assert.match(printed, /^Square at .*shapes.cc:\d+\n {2}n = 1\n/m);
  assert.ok(!workspace.isHeld);
});
