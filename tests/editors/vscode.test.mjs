// The packaged extension in real VS Code. It leaves screenshots in build/screenshots.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { chromium } from 'playwright-core';
import { BIN, CACHE, eventually, FAULTS, isAlive, lineOf, ROOT, Workspace } from './workspace.mjs';

const SETTINGS = {
  'workbench.colorTheme': 'Default Dark Modern',
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.tips.enabled': false,
  'chat.disableAIFeatures': true,
  'editor.minimap.enabled': false,
  'extensions.ignoreRecommendations': true,
  'debug.toolBarLocation': 'docked',
  'debug.internalConsoleOptions': 'neverOpen',
};

async function openVsCode(workspace) {
  const data = `${workspace.root}/vscode`;
  workspace.write('../vscode/User/settings.json', JSON.stringify(SETTINGS));
  Object.assign(workspace.env, { EXTENSIONS_GALLERY: '{}', HOME: workspace.root });
  workspace.env.PATH += `:${CACHE}/code-server/bin`;
  // VS Code takes its PATH from a login shell.
  workspace.write('../.profile', `PATH='${workspace.env.PATH}'`);
  const folders = ['--user-data-dir', data, '--extensions-dir', `${data}/extensions`];
  workspace.run('code-server', ...folders, '--install-extension', `${BIN}/../jdbg.vsix`);
  const quiet = ['telemetry', 'update-check', 'workspace-trust'].map((name) => `--disable-${name}`);
  const words = [...folders, ...quiet, '--auth=none', '--bind-addr=127.0.0.1:0'];
  const server = workspace.own(
    spawn('code-server', words, { ...workspace.options, detached: true }),
  );
  workspace.atEnd(() => process.kill(-server.pid, 'SIGKILL'));
  let log = '';
  server.stdout.on('data', (text) => (log += text));
  const [address] = await eventually(() => /http:\/\/127.0.0.1:\d+\//.exec(log));

  const browser = await chromium.launch({
    executablePath: workspace.run('sh', '-c', 'command -v chromium').trim(),
    args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
  workspace.atEnd(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1360, height: 720 } });
  page.setDefaultTimeout(90_000);
  await page.goto(`${address}?folder=${encodeURIComponent(workspace.folder)}`);
  await page.getByRole('treeitem', { name: 'shapes.cc' }).waitFor();

  const photograph = (name) => page.screenshot({ path: `${BIN}/../screenshots/${name}.png` });
  workspace.atEnd(() => photograph('last'));
  const row = (text) => page.locator('.monaco-list-row', { hasText: text }).first();
  const answer = async (text) => {
    await page.locator('.quick-input-widget input').fill(text);
    await page.keyboard.press('Enter');
  };
  const choose = async (typed, shown) => {
    await page.keyboard.press('F1');
    await page.locator('.quick-input-widget input').fill(typed);
    await page.locator('.quick-input-list .monaco-list-row', { hasText: shown }).first().click();
  };
  return { page, photograph, row, answer, choose };
}

test('a breakpoint is hit, and a GPU dump shows its threads, variables and data', async (t) => {
  const workspace = new Workspace(t, 'demo');
  fs.copyFileSync(`${FAULTS}/one_thread_write.cu`, `${workspace.folder}/one_thread_write.cu`);
  workspace.write('jdbg.toml', '');
  const common = { type: 'jdbg', request: 'launch' };
  const configurations = [
    { ...common, name: 'Shapes', program: 'shapes' },
    { ...common, name: 'GPU dump', coreFile: workspace.unpackDump('one_thread_write') },
  ];
  workspace.write('.vscode/launch.json', JSON.stringify({ version: '0.2.0', configurations }));
  const { page, photograph, row, answer, choose } = await openVsCode(workspace);

  await page.locator('.statusbar-item', { hasText: 'local' }).click();
  await row('this machine').click();
  await choose(`shapes.cc:${lineOf('returns')}`, 'shapes.cc');
  await page.locator('.statusbar-item', { hasText: `Ln ${lineOf('returns')},` }).waitFor();
  await page.keyboard.press('F9');
  await page.keyboard.press('F5');
  await row(/result\s*=\s*1/).waitFor();
  await page.keyboard.press('F5');
  await row(/result\s*=\s*4/).waitFor();
  await photograph('breakpoint');
  assert.ok(workspace.isHeld);
  await page.keyboard.press('Shift+F5');
  await eventually(() => !workspace.isHeld);

  await choose('debug GPU', 'GPU dump');
  await page.locator('.exception-widget', { hasText: 'thread (77,0,0)' }).waitFor();
  await row(/n\s*=\s*2048/).waitFor();
  for (const hasText of ['Watch', 'GPU Threads'])
    await page.locator('.pane-header', { hasText }).click();
  await row('128 threads of scatter').waitFor();
  await photograph('fault');

  const view = page.frameLocator('iframe.webview >> nth=-1').frameLocator('#active-frame');
  await choose('>jdbg warp', 'Compare Across Warp');
  await answer('slot');
  assert.match(await view.locator('.outlier').innerText(), /\(77,0,0\)\s+17179869184/);
  // For the README. nvcc's debug information has `i` in the register that `slot` has taken over.
  await page.keyboard.press('Control+J');
  await page.locator('.pane-header', { hasText: 'Variables' }).click();
  await page.waitForTimeout(500);
  await photograph('warp');
  await page.locator('.pane-header', { hasText: 'Variables' }).click();
  await view.getByText('(70,0,0)').click();
  await row('GPU thread (70,0,0) of block (5,0,0)').waitFor();
  await page.locator('.exception-widget').waitFor({ state: 'detached' });
  await row('128 threads of scatter').click();
  await row('GPU thread (0,0,0) of block (5,0,0)').waitFor();
  await view.getByText('(31,0,0)').waitFor();

  await row(/out\s*=\s*0x/).click({ button: 'right' });
  await page.getByRole('menuitem', { name: 'View as Image' }).hover();
  await page.keyboard.press('Enter');
  await answer('32, n / 32');
  await view.getByText('32 × 64 float32, from 0 to 1').waitFor();
  assert.equal(await view.locator('img').evaluate((image) => image.naturalWidth), 64);
  await photograph('image');

  await page.keyboard.press('Shift+F5');
  await view.getByText('The program is not stopped.').waitFor();
  const withoutLines = workspace.unpackDump('one_thread_write', 'plain');
  const plain = { ...common, name: 'No lines', coreFile: withoutLines };
  workspace.write('.vscode/launch.json', JSON.stringify({ configurations: [plain] }));
  await page
    .locator('.start-debug-action-item option', { hasText: 'No lines' })
    .waitFor({ state: 'attached' });
  await page.keyboard.press('F5');
  await row(/threads of scatter/).waitFor();
});

test('F5 works without a launch.json, and attach offers the processes', async (t) => {
  const workspace = new Workspace(t, 'shapes');
  fs.appendFileSync(`${workspace.folder}/CMakeLists.txt`, 'add_executable(other other.cc)\n');
  workspace.write('other.cc', 'int main() {\n  return typo;\n}\n');
  const waiting = workspace.own(spawn(workspace.compile(), ['wait']));
  const { page, photograph, row, answer, choose } = await openVsCode(workspace);
  await page.locator('.statusbar-item', { hasText: 'local' }).waitFor();
  await choose('shapes.cc', 'shapes.cc');
  await page.locator('.tab', { hasText: 'shapes.cc' }).waitFor();
  await page.keyboard.press('F5');
  await page.locator('.notification-list-item', { hasText: /other.cc:2.*typo/ }).waitFor();
  await row(/typo.* was not declared.*Ln 2, Col 10/).waitFor();
  await photograph('problems');

  workspace.write('other.cc', 'int main() {}\n');
  await page.keyboard.press('F5');
  await page.locator('.quick-input-list .monaco-list-row', { hasText: 'other' }).waitFor();
  await answer('shapes');
  await row('total 14').waitFor();
  await eventually(() => !workspace.isHeld);
  workspace.write('shapes.cc', fs.readFileSync(workspace.source, 'utf8').replace('"total', '"sum'));
  await page.keyboard.press('F5');
  await row('sum 14').waitFor();
  await eventually(() => !workspace.isHeld);

  const attach = {
    type: 'jdbg',
    request: 'attach',
    name: 'Attach',
    processId: '${command:pickProcess}',
    stopAtEntry: true,
  };
  workspace.write('.vscode/launch.json', JSON.stringify({ configurations: [attach] }));
  await page.keyboard.press('Control+Shift+D');
  await page
    .locator('.start-debug-action-item option', { hasText: 'Attach' })
    .waitFor({ state: 'attached' });
  await page.keyboard.press('F5');
  await page.getByPlaceholder('The process to attach to').waitFor();
  await answer(String(waiting.pid));
  await row(/ticks\s*=/).waitFor();
  await page.keyboard.press('Shift+F5');
  await eventually(() => !workspace.isHeld);
  assert.ok(isAlive(waiting.pid));
});

test('containers read well, and one is shown as an image with no size', async (t) => {
  const workspace = new Workspace(t, 'robot');
  fs.copyFileSync(`${ROOT}/tests/data/values/tracker.cc`, `${workspace.folder}/tracker.cc`);
  workspace.run('g++', '-g', '-gdwarf-4', '-I/usr/include/eigen3', 'tracker.cc', '-o', 'app');
  const debuggers = { gdb: { debugger: '/usr/bin/gdb' }, board: {}, host: { debuggerOn: 'host' } };
  const configurations = Object.entries(debuggers).map(([name, keys]) => ({
    type: 'jdbg',
    request: 'launch',
    name: `With ${name}`,
    program: './app',
    ...keys,
  }));
  workspace.write('.vscode/launch.json', JSON.stringify({ configurations }));
  const { page, photograph, row, answer, choose } = await openVsCode(workspace);
  await choose('tracker.cc:28', 'tracker.cc');
  await page.locator('.statusbar-item', { hasText: 'Ln 28,' }).waitFor();
  await page.keyboard.press('F9');
  for (const name of Object.keys(debuggers)) {
    await choose(`debug With ${name}`, `With ${name}`);
    const counts = row(/counts\s*=\s*std::map with 2/);
    await counts.waitFor();
    if (name === 'gdb') {
      for (const hasText of ['Watch', 'Breakpoints'])
        await page.locator('.pane-header', { hasText }).click();
    }
    if ((await counts.getAttribute('aria-expanded')) !== 'true') await counts.click();
    await row(/\["car"\]\s*=\s*1/).waitFor();
    await choose('>jdbg image', 'View as Image');
    await answer('rotation');
    const view = page.frameLocator('iframe.webview >> nth=-1').frameLocator('#active-frame');
    await view.getByText('3 × 3 float32, from 1 to 9').waitFor();
    await photograph(`values-${name}`);
    await page.keyboard.press('Shift+F5');
    await view.getByText('The program is not stopped.').waitFor();
    await eventually(() => !workspace.isHeld);
  }
});
