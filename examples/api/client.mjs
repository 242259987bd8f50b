// Runs a program on the board to a function, and prints the variables there.
// Usage: node client.mjs PROGRAM FUNCTION

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import grpc from '@grpc/grpc-js';
import loader from '@grpc/proto-loader';

const [program, name] = process.argv.slice(2);
const server = spawn('jdbg', ['serve', '--end-with-input']);
const socket = String((await once(server.stdout, 'data'))[0]).trim();

const includeDirs = [`${import.meta.dirname}/../../proto`];
const protos = loader.loadSync('jdbg/v1/debug.proto', { includeDirs, keepCase: true });
const { Debug } = grpc.loadPackageDefinition(protos).jdbg.v1;
const client = new Debug(`unix:${socket}`, grpc.credentials.createInsecure());
const call = (method, request = {}) => promisify(client[method].bind(client))(request);

await call('Start', { launch: { program } });
await call('SetBreakpoints', { breakpoints: [{ function: name }] });
await call('Resume', { motion: 'RUN' });
for await (const event of client.Events({})) {
  if (event.output) process.stdout.write(event.output.text);
  if (event.stopped) {
    const [top] = (await call('GetStack')).frames;
    console.log(`${top.function} at ${top.place?.file}:${top.place?.line}`);
    const { variables = [] } = await call('ListVariables');
    for (const variable of variables) console.log(`  ${variable.name} = ${variable.value}`);
  }
  if (event.stopped || event.exited) await call('End');
  if (event.ended) server.stdin.end();
}
