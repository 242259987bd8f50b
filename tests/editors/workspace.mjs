// A folder, a jdbg state and a small project for one test.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const ROOT = path.resolve(import.meta.dirname, '../..');
export const BIN = process.env.JDBG_BIN ?? path.join(ROOT, 'build/bin');
export const CACHE = process.env.JDBG_DEV_CACHE ?? path.join(os.homedir(), '.cache/jdbg-dev');
export const FAULTS = path.join(ROOT, 'tests/data/faults');

const SOURCE = `#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>
struct Base { int id = 7; };
class Shape : public Base {
 public:
  float sides[3] = {3, 4, 5};
  Shape* next = nullptr;
  union { int whole = 1; char part; };
 private:
  const char* name = "tri<b>";
};
static int big[100000];
int Square(int n) {
  int result = n * n;  // square
  return result;  // returns
}
void Wait() {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  printf("waiting %d\\n", getpid());
  fflush(stdout);
  for (int ticks = 0;; ++ticks) {
    usleep(10000);  // tick
  }
}
int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";  // start
  if (!strcmp(mode, "wait")) Wait();
  if (!strcmp(mode, "crash")) raise(SIGSEGV);
  char line[99];
  if (!strcmp(mode, "echo") && puts("listening")) return printf("heard %s", fgets(line, 99, stdin)) < 0;
  for (int i = 1; i < argc; ++i) printf("[%s]\\n", *argv[i] == '$' ? getenv(argv[i] + 1) : argv[i]);
  Shape other, shape;
  char large[70000] = "x";
  shape.next = &other;
  big[99999] = 42;
  int total = 0;
  // no code
  for (int i = 1; i <= 3; ++i) {  // loop
    total += Square(i);  // sum
  }
  printf("total %d caf\\xc3\\xa9 \\xff\\n", total);  // report
  return total;
}
`;

export function lineOf(mark) {
  const index = SOURCE.split('\n').findIndex((line) => line.endsWith(`// ${mark}`));
  assert.notEqual(index, -1);
  return index + 1;
}

// For what must happen soon. The limit only keeps a failure from hanging.
export async function eventually(condition) {
  for (const end = Date.now() + 90_000; Date.now() < end; await sleep(20)) {
    const result = await condition();
    if (result) return result;
  }
  assert.fail(`never: ${condition}`);
}

export function isAlive(pid) {
  try {
    return !/\) Z/.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

export class Workspace {
  #cleanups = [];

  constructor(test, name = 'my prøject') {
    this.root = fs.mkdtempSync(path.join(os.tmpdir(), 'jdbg-'));
    this.folder = path.join(this.root, name);
    this.env = {
      ...process.env,
      JDBG_HOME: path.join(this.root, 'state'),
      JDBG_BOARD_ROOT: path.join(this.root, 'board'),
      JDBG_TARGET: '',
      PATH: `${BIN}:${process.env.PATH}:${CACHE}/cuda-gdb/bin`,
    };
    this.source = this.write('shapes.cc', SOURCE);
    this.write(
      'CMakeLists.txt',
      'cmake_minimum_required(VERSION 3.18)\nproject(shapes CXX)\nadd_executable(shapes shapes.cc)\n',
    );
    test.after(async () => {
      for (const cleanup of this.#cleanups.reverse()) await cleanup();
      this.run('jdbg-agent', 'stop', '--home', path.join(this.env.JDBG_HOME, 'local'));
      fs.rmSync(this.root, { recursive: true, maxRetries: 10 });
    });
  }

  get options() {
    return { cwd: this.folder, env: this.env };
  }

  // Returns the child, which is killed after the test if it still runs.
  own(child) {
    const exited = new Promise((resolve) => child.on('exit', (code) => resolve(code)));
    this.atEnd(() => (child.kill('SIGKILL'), exited));
    return Object.assign(child, { exited });
  }

  atEnd(cleanup) {
    this.#cleanups.push(cleanup);
  }

  write(name, content) {
    const file = path.join(this.folder, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, content);
    return file;
  }

  run(program, ...words) {
    return execFileSync(program, words, { ...this.options, encoding: 'utf8' });
  }

  // Without CMake, which takes longer.
  compile() {
    this.run('g++', '-g', '-gdwarf-4', this.source, '-o', 'ready');
    return path.join(this.folder, 'ready');
  }

  unpackDump(name, profile = 'debug') {
    const file = `${name}.${profile}.nvcudmp`;
    this.run(
      'tar',
      '-xf',
      `${FAULTS}/cores.tar.xz`,
      '--no-same-owner',
      '--transform=s,.*/,,',
      '--wildcards',
      `*${file}`,
    );
    return file;
  }

  // Returns a function that waits for the build to hang, and gives the process that it hangs in.
  makeBuildHang() {
    const file = path.join(this.root, 'pid');
    const hang = this.write('hang.sh', `trap '' TERM; echo $$ >${file}; exec sleep 600`);
    fs.appendFileSync(
      path.join(this.folder, 'CMakeLists.txt'),
      `add_custom_target(hang ALL sh "${hang}")\n`,
    );
    return () => eventually(() => fs.existsSync(file) && Number(fs.readFileSync(file, 'utf8')));
  }

  // How many are in the board's queue.
  get waiting() {
    return JSON.parse(this.run('jdbg', 'board', 'status', '--json')).lease.waiting.length;
  }

  get isHeld() {
    return JSON.parse(this.run('jdbg', 'board', 'status', '--json')).lease.holder !== undefined;
  }
}
