// `jdbg dap` on real C++, and on the launch.json of other debuggers.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { Editor } from './editor.mjs';
import { lineOf, ROOT, Workspace } from './workspace.mjs';

const valuesOf = (variables) =>
  Object.fromEntries(Object.entries(variables).map(([name, { value }]) => [name, value]));

for (const [name, configuration] of [
  ['gdb', { debugger: '/usr/bin/gdb' }],
  ['cuda-gdb on the board', { debuggerOn: 'board' }],
  ['cuda-gdb on the host', { debuggerOn: 'host' }],
]) {
  test(`containers expand to their elements, and references to their values, with ${name}`, async (t) => {
    const workspace = new Workspace(t);
    const bases = `namespace robot { template <class T> struct Part { T id = 7; }; }
      struct Wheel : robot::Part<int> {} wheel;`;
    const source = workspace.write(
      'tracker.cc',
      fs.readFileSync(`${ROOT}/tests/data/values/tracker.cc`, 'utf8') + bases,
    );
    workspace.run('g++', '-g', '-gdwarf-4', '-I/usr/include/eigen3', source, '-o', 'app');
    const editor = await new Editor(workspace).open({ program: './app', ...configuration });
    await editor.breakAt([{ line: 12, logMessage: 'in {frame} of {t.id}' }, { line: 28 }], source);
    await editor.move('configurationDone');
    const locals = await editor.locals();
    assert.equal(locals.t.value, '{id = 1, position = {1, 2, 3}, label = "car"}');
    assert.equal((await editor.evaluate('t', 'hover')).result, locals.t.value);
    assert.ok(!Object.keys(locals).some((local) => local.startsWith('__')));

    const track = await editor.children((await editor.children(locals.tracks))['[1]']);
    assert.deepEqual(valuesOf(track), { id: '2', position: '{4, 5, 6}', label: '"bike"' });
    assert.equal((await editor.children(track.position))['[2]'].value, '6');
    const rotation = await editor.children(locals.rotation);
    assert.equal((await editor.children(rotation['[1]']))['[0]'].value, '4');
    assert.equal(
      (await editor.children((await editor.children(locals.best))['get()'])).label.value,
      '"car"',
    );

    const [pointed] = Object.values(await editor.children(await editor.evaluate('&tracks')));
    assert.deepEqual(Object.keys(await editor.children(pointed)), ['[0]', '[1]']);

    assert.equal(locals.depth.indexedVariables, 3072);
    const page = await editor.children(locals.depth, { filter: 'indexed', start: 3000, count: 2 });
    assert.deepEqual(valuesOf(page), { '[3000]': '1.5', '[3001]': '1.5' });
    assert.deepEqual(valuesOf(await editor.children(locals.counts)), {
      '["bike"]': '1',
      '["car"]': '1',
    });
    const { variablesReference } = locals.counts;
    await editor.ask('setVariable', { variablesReference, name: '["car"]', value: '5' });
    assert.equal((await editor.evaluate('counts["car"]')).result, '5');
    await assert.rejects(editor.evaluate('counts["bus"]'), /has no key "bus"/);
    const array = await editor.ask('jdbg/readArray', {
      expression: 'jacobian',
      frameId: editor.frameId,
    });
    assert.deepEqual(array.shape, ['2', '4']);

    const base = (await editor.children(await editor.evaluate('wheel')))['robot::Part<int>'];
    assert.equal((await editor.children(base)).id.value, '7');
    await editor.move('continue');
    await editor.printed(/in "base_link" of 1\n/, 'console');
  });
}

test("another debugger's launch.json works, and each idle key is named", async (t) => {
  const workspace = new Workspace(t);
  const editor = await new Editor(workspace).open({
    program: `${workspace.folder}/build/shapes`,
    cwd: workspace.folder,
    env: [],
    environment: [],
    externalConsole: false,
    MIMode: 'gdb',
    miDebuggerPath: '/usr/bin/gdb',
    stopAtEntyr: true,
    target: { host: 'orin', port: 2345 },
    sourceFileMap: { '/workspaces/shapes': workspace.folder },
    setupCommands: [
      { text: '-enable-pretty-printing', ignoreFailures: true },
      { text: 'nonsense', ignoreFailures: true },
      { text: '-gdb-set $given = 5' },
    ],
  });
  const warnings = editor.output('console').match(/warning: ".*/g);
  assert.deepEqual(
    warnings.map((warning) => /"(\w+)"/.exec(warning)[1]),
    ['miDebuggerPath', 'stopAtEntyr', 'target'],
  );
  assert.match(warnings[1], /Did you mean "stopAtEntry"/);
  await editor.breakAt([{ line: lineOf('report') }]);
  await editor.move('configurationDone');
  assert.equal((await editor.evaluate('$given + total')).result, '19');
});

test("an old binary of the program's name is not what runs", async (t) => {
  const workspace = new Workspace(t);
  fs.renameSync(workspace.compile(), `${workspace.folder}/shapes`);
  workspace.write('shapes.cc', 'int main() { return 55; }');
  const editor = await new Editor(workspace).open({ program: 'shapes' });
  await editor.ask('configurationDone');
  assert.equal((await editor.next('exited')).exitCode, 55);
});

test('input is not echoed or cut, and can be ended', async (t) => {
  const workspace = new Workspace(t);
  const editor = await new Editor(workspace).open({ program: ':/usr/bin/wc', args: ['-c'] });
  await editor.ask('configurationDone');
  await editor.evaluate('x'.repeat(9999), 'repl');
  await editor.evaluate('`end-input', 'repl');
  await editor.next('exited');
  assert.equal(editor.output('stdout'), '10000\n');
});

test("the fault's frame is back when the focus is", async (t) => {
  const workspace = new Workspace(t);
  const editor = await new Editor(workspace).open({
    coreFile: workspace.unpackDump('one_thread_write'),
  });
  assert.match((await editor.move('configurationDone')).frames[0].name, /^\[fault\]/);
  for (const [x, isFaulted] of [
    [70, false],
    [77, true],
  ]) {
    editor.stop = undefined;
    const { frames } = await editor.move('jdbg/focus', { gpu: { block: { x: 5 }, thread: { x } } });
    assert.equal(frames[0].name.startsWith('[fault]'), isFaulted);
  }
});
