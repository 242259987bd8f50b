// The console, the debug adapter and the API give the same results for the same commands.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { Editor } from './editor.mjs';
import { serve } from './server.mjs';
import { FAULTS, lineOf, Workspace } from './workspace.mjs';

const MOVES = /^(run|continue|next|finish)$/;

// Each runs the commands on a program or a dump, and returns each one's text. For a command that
// moves the program, that is all that was printed up to the stop.
const FRONT_ENDS = {
  console(workspace, { program, dump }, commands) {
    const words = commands.flatMap((command) => ['--ex', 'echo @@', '--ex', command]);
    const subject = dump ? ['--core', dump, '--source-root', FAULTS] : [program];
    return workspace
      .run('jdbg', 'debug', ...subject, '--batch', ...words)
      .split('@@')
      .slice(1);
  },

  async dap(workspace, { program, dump }, commands) {
    const editor = await new Editor(workspace).open(
      dump ? { coreFile: dump, sourceRoots: [FAULTS] } : { program, stopAtEntry: true },
    );
    await editor.move('configurationDone');
    editor.frameId = undefined;
    const texts = [];
    for (const command of commands) {
      const before = editor.output('console').length;
      const text = await editor.type('`' + command);
      if (MOVES.test(command)) await editor.next('stopped');
      // An editor shows a result on lines of its own.
      texts.push((text && text + '\n') + editor.output('console').slice(before));
    }
    await editor.leave();
    return texts;
  },

  async api(workspace, { program, dump }, commands) {
    const { call, next, output } = await serve(workspace);
    await call(
      'Start',
      dump ? { dump: { file: dump }, source_roots: [FAULTS] } : { launch: { program } },
    );
    const texts = [];
    for (const command of commands) {
      const before = output('DEBUGGER').length;
      const response = await call('Execute', { command });
      if (MOVES.test(command)) await next('stopped');
      texts.push(response.output + output('DEBUGGER').slice(before));
    }
    await call('End');
    return texts;
  },
};

// `steps` are pairs of a command and what its text must match. The matches must be the same in each.
async function compare(workspace, subject, steps, file) {
  const results = [];
  for (const [name, run] of Object.entries(FRONT_ENDS)) {
    const texts = await run(
      workspace,
      subject,
      steps.map(([command]) => command),
    );
    const matches = steps.map(([command, pattern], i) => {
      assert.match(texts[i], pattern, `${name}: ${command}: ${texts[i]}`);
      return pattern.exec(texts[i])[0].trim();
    });
    const path = `${workspace.folder}/${file}`;
    results.push([matches, fs.readFileSync(path)]);
    fs.rmSync(path);
  }
  assert.deepEqual(results[1], results[0]);
  assert.deepEqual(results[2], results[0]);
}

test('a live program: log points, steps, source, arrays, scripts and files', async (t) => {
  const workspace = new Workspace(t);
  workspace.write('setup.gdb', `break shapes.cc:${lineOf('report')}\n`);
  await compare(
    workspace,
    { program: workspace.compile() },
    [
      [
        `logpoint shapes.cc:${lineOf('returns')} if n > 1 "{n} squared is {result}"`,
        /shapes.cc, line \d+/,
      ],
      ['source setup.gdb', /shapes.cc, line \d+/],
      ['run', /2 squared is 4\n3 squared is 9\n/],
      ['print total', /= 14/],
      ['next', /^/],
      ['list', /^\d+\s+for[^]*return total;/m],
      ['gpu array shape.sides', /3 float32[^]*Range +3 to 5[^]*/],
      ['info placement', /gdb[^]*/],
      ['shell cat setup.gdb', /break shapes.cc:\d+/],
      ['dump binary value sides.bin shape.sides', /^$/],
    ],
    'sides.bin',
  );
});

test("a GPU's dump: threads, lanes, focus and arrays", async (t) => {
  const workspace = new Workspace(t);
  await compare(
    workspace,
    { dump: workspace.unpackDump('one_thread_write') },
    [
      ['gpu threads', /[^]*128 in scatter[^]*/],
      ['gpu warp slot', /[^]*1 outlier[^]*/],
      ['print threadIdx.x', /= 77/],
      ['gpu array out --size 16,128 --save out.npy', /16 x 128 float32[^]*/],
      ['cuda thread 3', /thread \(3,0,0\)/],
      ['print threadIdx.x', /= 3/],
      ['gpu block threadIdx.x', /threadIdx.x in 128 threads[^]*/],
    ],
    'out.npy',
  );
});
