// Microsoft's test client for debug adapters, with what the tests ask of it again and again.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import path from 'node:path';
import { DebugClient } from '@vscode/debugadapter-testsupport';
import { eventually } from './workspace.mjs';

export class Editor extends DebugClient {
  // Every message of the adapter's.
  messages = [];
  #seen = 0;

  constructor(workspace, command = ['jdbg', 'dap']) {
    super('', '', 'jdbg');
    this.workspace = workspace;
    const stdio = ['pipe', 'pipe', 'inherit'];
    this.child = workspace.own(
      spawn(command[0], command.slice(1), { ...workspace.options, stdio }),
    );
    this.child.stdin.on('error', () => {});
    this.connect(this.child.stdout, this.child.stdin);
  }

  dispatch(body) {
    this.messages.push(JSON.parse(body));
    super.dispatch(body);
  }

  async ask(command, request = {}) {
    return (await this.send(command, request)).body;
  }

  cancelLatest() {
    return this.ask('cancel', { requestId: this.sequence - 1 });
  }

  async open(configuration, request = 'launch') {
    await this.ask('initialize', {
      adapterID: 'jdbg',
      pathFormat: 'path',
      linesStartAt1: true,
      supportsProgressReporting: true,
      supportsInvalidatedEvent: true,
    });
    await this.ask(request, configuration);
    await this.next('initialized');
    return this;
  }

  // The first such event since the one that this last returned.
  async next(event) {
    const isWanted = (message, index) => index >= this.#seen && message.event === event;
    this.#seen = await eventually(() => this.messages.findIndex(isWanted) + 1);
    return this.messages[this.#seen - 1].body ?? {};
  }

  events(event) {
    return this.messages.filter((message) => message.event === event).map(({ body }) => body);
  }

  output(category) {
    return this.events('output')
      .map((body) => (body.category === category ? body.output : ''))
      .join('');
  }

  printed(pattern, category = 'stdout') {
    return eventually(() => pattern.exec(this.output(category)));
  }

  async breakAt(breakpoints, file = this.workspace.source) {
    const source = { name: path.basename(file), path: file };
    return (await this.ask('setBreakpoints', { source, breakpoints })).breakpoints;
  }

  // Makes the request, and returns the stop that follows with its frames.
  async move(command, request = {}) {
    await this.ask(command, { threadId: this.stop?.threadId, ...request });
    this.stop = await this.next('stopped');
    const { stackFrames } = await this.ask('stackTrace', { threadId: this.stop.threadId });
    this.frameId = stackFrames[0].id;
    return { ...this.stop, frames: stackFrames, line: stackFrames[0].line };
  }

  async scope(name, frameId = this.frameId) {
    return (await this.ask('scopes', { frameId })).scopes.find((scope) => scope.name === name);
  }

  // By name.
  async children({ variablesReference }, page = {}) {
    assert.notEqual(variablesReference, 0);
    const { variables } = await this.ask('variables', { variablesReference, ...page });
    return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
  }

  async locals(frameId) {
    return this.children(await this.scope('Locals', frameId));
  }

  evaluate(expression, context = 'watch') {
    return this.ask('evaluate', { expression, context, frameId: this.frameId });
  }

  async type(text) {
    return (await this.evaluate(text, 'repl')).result;
  }

  async leave() {
    await this.ask('disconnect');
    assert.equal(await this.child.exited, 0);
  }
}
