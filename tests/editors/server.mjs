// `jdbg serve`, with a grpc-js client.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import grpc from '@grpc/grpc-js';
import loader from '@grpc/proto-loader';
import { eventually, ROOT } from './workspace.mjs';

const { Debug } = grpc.loadPackageDefinition(
  loader.loadSync('jdbg/v1/debug.proto', {
    includeDirs: [`${ROOT}/proto`],
    keepCase: true,
    enums: String,
    longs: Number,
    defaults: true,
    oneofs: true,
  }),
).jdbg.v1;

export async function serve(workspace) {
  const stdio = ['pipe', 'pipe', 'inherit'];
  const child = workspace.own(
    spawn('jdbg', ['serve', '--end-with-input'], { ...workspace.options, stdio }),
  );
  const socket = String((await once(child.stdout, 'data'))[0]).trim();
  const client = new Debug(`unix:${socket}`, grpc.credentials.createInsecure());
  workspace.atEnd(() => client.close());
  const events = [];
  const stream = client
    .Events({})
    .on('data', (event) => events.push(event))
    .on('error', () => {});
  let seen = 0;
  return {
    child,
    socket,
    client,
    events,
    stream,
    call: (method, request = {}) => promisify(client[method].bind(client))(request),
    output: (source) =>
      events.map(({ output }) => (output?.source === source ? output.text : '')).join(''),
    async next(kind) {
      seen = await eventually(
        () => events.findIndex(({ event }, index) => index >= seen && event === kind) + 1,
      );
      return events[seen - 1][kind];
    },
  };
}
