// `jdbg dap` on live programs and recorded GPU dumps.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { after, test } from 'node:test';
import { Editor } from './editor.mjs';
import { assertConforms } from './specification.mjs';
import { BIN, CACHE, eventually, FAULTS, isAlive, lineOf, Workspace } from './workspace.mjs';

const editors = [];
after(() => assertConforms(editors.map((editor) => editor.messages)));

function open(workspace, configuration, request) {
  editors.push(new Editor(workspace));
  return editors.at(-1).open(configuration, request);
}

function launch(t, configuration = {}) {
  const workspace = new Workspace(t);
  return open(workspace, { program: workspace.compile(), ...configuration });
}

test('launch builds, deploys, stops, steps and gives the board back', async (t) => {
  const workspace = new Workspace(t);
  const editor = await open(workspace, { program: 'shapes', stopAtEntry: true });
  assert.match(editor.output('console'), /shapes\.cc\.o[^]*deployed to local/);
  assert.equal(editor.events('progressUpdate').at(-1).percentage, 100);
  assert.ok(workspace.isHeld);
  const [moved, conditional, refused] = await editor.breakAt([
    { line: lineOf('no code') },
    { line: lineOf('square'), condition: 'n == 2' },
    { line: lineOf('sum'), condition: 'typo > 1' },
  ]);
  assert.deepEqual([moved.verified, moved.line], [true, lineOf('loop')]);
  assert.match(refused.message, /No symbol "typo"/);

  let stop = await editor.move('configurationDone');
  assert.deepEqual([stop.reason, stop.line], ['entry', lineOf('start')]);
  assert.equal(stop.frames[0].source.path, workspace.source);
  assert.equal((await editor.move('continue')).line, lineOf('loop'));
  stop = await editor.move('continue');
  assert.deepEqual([stop.reason, stop.hitBreakpointIds], ['breakpoint', [conditional.id]]);
  assert.equal((await editor.locals(stop.frames[1].id)).total.value, '1');
  assert.equal((await editor.locals()).n.value, '2');
  assert.equal((await editor.move('next')).line, lineOf('returns'));
  await assert.rejects(editor.scope('Locals', stop.frames[0].id), /no frame or variable/);
  stop = await editor.move('stepOut');
  assert.deepEqual([stop.reason, stop.frames[0].name], ['step', 'main']);
  const finer = await editor.move('next', { granularity: 'instruction' });
  assert.ok(
    finer.frames[0].instructionPointerReference - stop.frames[0].instructionPointerReference <= 15,
  );

  await editor.ask('continue', { threadId: 1 });
  assert.equal((await editor.next('exited')).exitCode, 14);
  assert.equal(editor.output('stdout'), 'total 14 café \uFFFD\n');
  await editor.next('terminated');
  await editor.leave();
  assert.ok(!workspace.isHeld);
});

for (const [name, configuration] of [
  ['gdb', { debugger: '/usr/bin/gdb' }],
  ['gdb 8', { debugger: `${CACHE}/old-gdb/bin/gdb` }],
  ['cuda-gdb on the host', { debuggerOn: 'host' }],
]) {
  test(`variables, memory and code are read and changed with ${name}`, async (t) => {
    const editor = await launch(t, configuration);
    await editor.breakAt([{ line: lineOf('report') }]);
    const { frames } = await editor.move('configurationDone');
    const locals = await editor.locals();
    const shape = await editor.children(locals.shape);
    assert.deepEqual(Object.keys(shape).sort(), ['Base', 'name', 'next', 'part', 'sides', 'whole']);
    assert.match(shape.name.value, /"tri<b>"/);
    assert.equal((await editor.children(shape.Base)).id.value, '7');
    assert.equal(
      (await editor.children(await editor.children(shape.next).then((s) => s.sides)))['[2]'].value,
      '5',
    );
    assert.equal((await editor.evaluate(shape.whole.evaluateName, 'hover')).result, '1');

    assert.equal(locals.large.indexedVariables, 70000);
    assert.equal((await editor.children(locals.large, { count: 1 }))['[0]'].value, "120 'x'");
    const big = await editor.evaluate('big');
    assert.equal(big.indexedVariables, 100000);
    const page = await editor.children(big, { filter: 'indexed', start: 99998, count: 100 });
    assert.deepEqual(
      Object.values(page).map(({ name, value }) => name + value),
      ['[99998]0', '[99999]42'],
    );
    assert.deepEqual(await editor.children(big, { filter: 'named' }), {});

    const { variablesReference } = shape.sides;
    await editor.children(shape.sides);
    assert.equal(
      (await editor.ask('setVariable', { variablesReference, name: '[0]', value: '0.5 + 1' }))
        .value,
      '1.5',
    );
    const { memoryReference } = await editor.evaluate('&shape.sides');
    const { data } = await editor.ask('readMemory', { memoryReference, count: 12 });
    assert.equal(Buffer.from(data, 'base64').readFloatLE(), 1.5);
    assert.equal(
      (await editor.ask('readMemory', { memoryReference: '0xffc', count: 64 })).unreadableBytes,
      4,
    );
    // A read that runs off the stack gives every byte up to there.
    const rest = await editor.ask('readMemory', { memoryReference, count: 1 << 20 });
    const offset = Buffer.from(rest.data, 'base64').length;
    assert.equal(
      (await editor.ask('readMemory', { memoryReference, offset, count: 1 })).unreadableBytes,
      1,
    );
    await editor.ask('setExpression', { expression: 'total', value: '3', frameId: editor.frameId });
    assert.equal((await editor.locals()).total.value, '3');

    const pc = frames[0].instructionPointerReference;
    assert.equal(
      BigInt((await editor.children(await editor.scope('Registers'))).rip.value),
      BigInt(pc),
    );
    const { instructions } = await editor.ask('disassemble', {
      memoryReference: pc,
      instructionOffset: -2,
      instructionCount: 200,
    });
    assert.equal(instructions.length, 200);
    assert.deepEqual(
      [BigInt(instructions[2].address), instructions[2].line],
      [BigInt(pc), lineOf('report')],
    );
    assert.equal(instructions.at(-1).presentationHint, 'invalid');
    await editor.ask('continue', { threadId: 1 });
    assert.equal((await editor.next('exited')).exitCode, 3);
  });
}

test('the debug console takes expressions, then commands', async (t) => {
  const editor = await launch(t, {
    initCommands: ['set $chosen = 5', 'define twice\nprint 2 * $arg0\nend'],
  });
  const { breakpoints } = await editor.ask('setFunctionBreakpoints', {
    breakpoints: [{ name: 'Square' }, { name: 'Absent' }],
  });
  assert.deepEqual(
    breakpoints.map(({ verified }) => verified),
    [true, false],
  );
  await editor.move('configurationDone');
  assert.equal(await editor.type('n'), '1');
  assert.match(await editor.type('twice $chosen'), /= 10$/);
  assert.match(await editor.type('`info args'), /^n = 1$/);
  assert.match(await editor.type('-exec info breakpoints'), /Absent/);
  await assert.rejects(editor.type('typo'), /No symbol "typo"/);
  await assert.rejects(editor.evaluate('next', 'hover'), /No symbol "next"/);
  const { targets } = await editor.ask('completions', {
    text: '1 + resu',
    column: 9,
    frameId: editor.frameId,
  });
  assert.deepEqual(
    targets.find(({ label }) => label === 'result'),
    { label: 'result', start: 5, length: 4 },
  );
  for (const expression of ['value = 9', 'value++', 'value <<= 1', 'abort()']) {
    await assert.rejects(editor.evaluate(expression, 'hover'), /cannot assign or call/);
  }
  assert.equal(
    (await editor.move('evaluate', { expression: 'step', context: 'repl' })).line,
    lineOf('returns'),
  );
  await editor.ask('setFunctionBreakpoints', { breakpoints: [{ name: 'Absent' }] });
  await editor.type('continue');
  await editor.next('exited');
  assert.match(editor.output('console'), /Absent\) never stopped/);
});

test('log points print and go on, and a running program takes breakpoints and pauses', async (t) => {
  const editor = await launch(t, { args: ['wait'] });
  await editor.ask('configurationDone');
  const [, pid] = await editor.printed(/waiting (\d+)/);
  await assert.rejects(editor.evaluate('1'), /running/);
  assert.equal((await editor.move('pause', { threadId: 1 })).reason, 'pause');
  await editor.ask('continue', { threadId: 1 });
  await editor.breakAt([{ line: lineOf('tick'), logMessage: 'tick {ticks > 0} {typo}.' }]);
  await editor.printed(/(tick true <No symbol .*>\.\n){3}/, 'console');
  assert.equal(editor.events('stopped').length, 1);
  assert.equal((await editor.move('pause')).reason, 'pause');
  await editor.leave();
  assert.ok(!isAlive(pid));
});

test('a log point and a breakpoint at one place each do their job', async (t) => {
  const editor = await launch(t, { args: ['wait'] });
  const line = lineOf('tick');
  await editor.breakAt([{ line, logMessage: 'first' }, { line }, { line, logMessage: 'last' }]);
  assert.equal((await editor.move('configurationDone')).reason, 'breakpoint');
  await editor.printed(/first\nlast\n/, 'console');
  await editor.leave();
});

test('a breakpoint in a library that loads late is bound then', async (t) => {
  const workspace = new Workspace(t);
  const file = workspace.write('plug ins/late.c', 'int late(void) {\n  return 3;\n}\n');
  workspace.write(
    'host.c',
    '#include <dlfcn.h>\nint main(int n, char** v) { return ((int (*)(void))dlsym(dlopen(v[1], 1), "late"))(); }\n',
  );
  workspace.run(
    'gcc',
    '-g',
    '-shared',
    '-fPIC',
    `-fdebug-prefix-map=${workspace.folder}=/elsewhere`,
    file,
    '-o',
    'late.so',
  );
  workspace.run('gcc', '-g', 'host.c', '-o', 'host');
  const editor = await open(workspace, {
    program: './host',
    args: [`${workspace.folder}/late.so`],
  });
  const [pending] = await editor.breakAt([{ line: 2 }], file);
  assert.equal(pending.reason, 'pending');
  assert.equal((await editor.move('configurationDone')).frames[0].source.path, file);
  assert.deepEqual(
    editor.events('breakpoint').map((body) => body.breakpoint),
    [{ id: pending.id, line: 2, verified: true }],
  );
});

test("Nsight's keys give arguments and variables, as text", async (t) => {
  const workspace = new Workspace(t);
  const editor = await open(workspace, {
    program: workspace.compile(),
    args: `'a b' '*;\`x\`' $A $B $C $D`,
    envFile: workspace.write(
      '.env',
      '\uFEFF# comment\r\nA="x # y" # why\r\n\r\nexport B=$HOME=1\r\nC=lost',
    ),
    environment: [{ name: 'C', value: ' c ' }],
    env: { D: 4 },
    breakOnLaunch: false,
    onAPIError: 'ignore',
  });
  await editor.ask('configurationDone');
  await editor.printed(/total/);
  assert.ok(
    editor.output('stdout').startsWith('[a b]\n[*;`x`]\n[x # y]\n[$HOME=1]\n[ c ]\n[4]\n'),
    editor.output('stdout'),
  );
});

test('what is typed while the program runs is its input', async (t) => {
  const editor = await launch(t, { args: ['echo'] });
  await editor.ask('configurationDone');
  await editor.printed(/listening/);
  await editor.type('next');
  assert.equal((await editor.printed(/heard (.*)\n/))[1], 'next');
});

test('a crash is an exception, and then the exit code', async (t) => {
  const editor = await launch(t, { args: ['crash'] });
  const { reason, threadId } = await editor.move('configurationDone');
  assert.equal(reason, 'exception');
  assert.equal((await editor.ask('exceptionInfo', { threadId })).exceptionId, 'SIGSEGV');
  await editor.ask('continue', { threadId });
  assert.equal((await editor.next('exited')).exitCode, 139);
});

test('`kill` in the debug console ends the session', async (t) => {
  const editor = await launch(t, { stopAtEntry: true });
  await editor.move('configurationDone');
  await editor.type('kill');
  assert.equal((await editor.next('exited')).exitCode, 137);
  await editor.next('terminated');
});

test("a launcher's child is debugged, and each thread has its own stack", async (t) => {
  const workspace = new Workspace(t);
  const file = workspace.write(
    'pair.cc',
    '#include <thread>\n#include <vector>\nvoid Work(const std::vector<int>& all) {\n  throw all.size();\n}\nint main() { std::thread(Work, std::vector{1, 2}).join(); }\n',
  );
  workspace.run('g++', '-g', file, '-o', 'pair');
  const args = ['-c', `'${workspace.folder}/pair'; true`];
  const editor = await open(workspace, {
    program: ':/bin/sh',
    args,
    child: 'pair',
    debugger: '/usr/bin/gdb',
  });
  await editor.breakAt([{ line: 4 }], file);
  assert.equal((await editor.move('configurationDone')).threadId, 2);
  assert.deepEqual(
    (await editor.ask('threads')).threads.map(({ name }) => name),
    ['CPU 1: pair', 'CPU 2: pair'],
  );
  assert.equal((await editor.ask('stackTrace', { threadId: 1 })).stackFrames.at(-1).name, 'main');
  const { all } = await editor.locals();
  assert.match(all.value, /length 2.*{1, 2}/);
  assert.notDeepEqual(await editor.children(all), {});
});

test('a process that was attached to lives on', async (t) => {
  const workspace = new Workspace(t);
  const child = workspace.own(spawn(workspace.compile(), ['wait']));
  await once(child.stdout, 'data');
  const editor = await open(workspace, { processId: child.pid }, 'attach');
  await editor.breakAt([{ line: lineOf('tick') }]);
  assert.equal((await editor.move('configurationDone')).line, lineOf('tick'));
  await editor.leave();
  await eventually(() =>
    /State:\tS[^]*TracerPid:\t0/.test(fs.readFileSync(`/proc/${child.pid}/status`, 'utf8')),
  );
});

test('a fault links to the line that launched its kernel', async (t) => {
  const workspace = new Workspace(t);
  const driver = `${BIN}/../tests/driver`;
  const source = `${FAULTS}/one_thread_write.cu`;
  const variables = [
    `LD_LIBRARY_PATH=${driver}`,
    'FAKE_CUDA_FAULT=1',
    'FAKE_CUDA_ADDRESS=0x7f10d7e00000',
    `FAKE_CUDA_DUMP=${workspace.folder}/${workspace.unpackDump('one_thread_write')}`,
  ];
  const script = `PATH=$PATH:/usr/local/cuda/bin
    \${CUDACXX:-nvcc} -g -o app "$1" -cudart none --cudadevrt none -L"$2" -lcudart; shift 2
    jdbg run ./app --bundle app.jdbg "$@" 2>/dev/null; test $? = 123`;
  workspace.run(
    'sh',
    '-c',
    script,
    'sh',
    source,
    driver,
    ...variables.map((one) => `--env=${one}`),
  );
  const editor = await open(workspace, { coreFile: 'app.jdbg', sourceRoots: [FAULTS] });
  const { threadId } = await editor.move('configurationDone');
  const link = editor.events('output').find((body) => body.source);
  assert.deepEqual([link.source.path, link.line], [source, 13]);
  const { description } = await editor.ask('exceptionInfo', { threadId });
  assert.match(description, /Launched at: .*one_thread_write.cu:13/);
  await editor.leave();
});

test('a dump stops at the guilty line and thread, and has the GPU views', async (t) => {
  const workspace = new Workspace(t);
  const editor = await open(workspace, {
    coreFile: workspace.unpackDump('one_thread_write'),
    sourceRoots: [FAULTS],
  });
  const { reason, threadId, frames } = await editor.move('configurationDone');
  assert.deepEqual(
    [reason, frames[0].source.path, frames[0].line],
    ['exception', `${FAULTS}/one_thread_write.cu`, 5],
  );
  assert.equal(editor.stop.text, 'illegal address in scatter(float*, int, long)');
  const exception = await editor.ask('exceptionInfo', { threadId });
  assert.equal(exception.exceptionId, 'ILLEGAL_ADDRESS');
  assert.match(exception.description, /block \(5,0,0\), thread \(77,0,0\)/);
  const { threads } = await editor.ask('threads');
  assert.deepEqual(
    threads.map(({ name }) => name),
    ['GPU thread (77,0,0) of block (5,0,0)', 'GPU 128 threads at one_thread_write.cu:6'],
  );
  const locals = await editor.locals();
  assert.equal(locals.n.value, '2048');
  assert.equal(
    (await editor.children(await editor.scope('GPU thread'))).threadIdx.value,
    '{x = 77, y = 0, z = 0}',
  );
  assert.match((await editor.children(await editor.scope('Registers'))).R1.value, /^0x/);
  const { data } = await editor.ask('readMemory', {
    memoryReference: locals.out.memoryReference,
    count: 4,
  });
  assert.equal(Buffer.from(data, 'base64').readFloatLE(), 1);
  const code = await editor.ask('disassemble', {
    memoryReference: frames[0].instructionPointerReference,
    instructionCount: 1,
  });
  assert.match(code.instructions[0].instruction, /^ST\.E/);

  // To look at a group leaves the focus alone.
  await editor.ask('stackTrace', { threadId: threads[1].id });
  const { values } = await editor.ask('jdbg/compareGpuThreads', {
    expression: 'threadIdx.x == 77',
  });
  assert.deepEqual(
    values.filter((one) => one.is_outlier).map((one) => one.thread.x),
    [77],
  );
  const array = await editor.ask('jdbg/readArray', { expression: 'out', sizes: ['n'] });
  assert.deepEqual([array.shape, array.greatest], [['2048'], 1]);

  await editor.ask('jdbg/focus', { gpu: { block: { x: 5 }, thread: { x: 3 } } });
  assert.equal((await editor.next('stopped')).reason, 'focus');
  const inHelper = await editor.move('evaluate', { expression: 'cuda thread 9', context: 'repl' });
  assert.equal((await editor.evaluate('threadIdx.x')).result, '9');
  const inKernel = { expression: 'out', sizes: ['4'], frameId: inHelper.frames[1].id };
  assert.equal((await editor.ask('jdbg/readArray', inKernel)).finite, '4');
  await assert.rejects(
    editor.ask('jdbg/focus', { gpu: { block: { x: 5000 } } }),
    /Invalid coordinates/,
  );
  assert.equal((await editor.evaluate('threadIdx.x')).result, '9');
  await assert.rejects(editor.ask('next', { threadId }), /dump cannot run/);
  await editor.leave();
});
