// What F5 debugs when there is no launch.json.

import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { BuildOutput } from './build_output';
import { messageOf } from './messages';
import { report } from './program';
import type { Targets } from './targets';

const KEY = 'program';

async function listLaunches(root: string): Promise<string[]> {
  const settings = await readFile(join(root, 'jdbg.toml'), 'utf8').catch(() => '');
  const tables = settings.matchAll(/^\s*\[launch\.(?:"([^"]+)"|([\w-]+))[.\]]/gm);
  return [...tables].map((table) => table[1] ?? table[2] ?? '');
}

export class Programs {
  constructor(
    private readonly state: vscode.Memento,
    private readonly targets: Targets,
    private readonly output: BuildOutput,
  ) {}

  /** The one that was picked before, or else a new choice. */
  async chosen(folder: vscode.WorkspaceFolder): Promise<string | undefined> {
    return this.state.get<string>(KEY + folder.uri.path) ?? (await this.pick(folder));
  }

  async pick(folder: vscode.WorkspaceFolder): Promise<string | undefined> {
    const names = await this.list(folder);
    const placeHolder = 'The program to debug. "jdbg: Select Program" changes it later.';
    const name =
      names.length === 1 ? names[0] : await vscode.window.showQuickPick(names, { placeHolder });
    if (name) await this.state.update(KEY + folder.uri.path, name);
    return name;
  }

  /** Only a build knows a project's programs, and the session needs that build anyway. */
  private async list(folder: vscode.WorkspaceFolder): Promise<string[]> {
    const root = folder.uri.fsPath;
    const files = await readdir(root);
    const isProject = files.some((name) =>
      /^(jdbg\.toml|CMakeLists\.txt|(GNU)?makefile)$/i.test(name),
    );
    const sources = files.filter((name) => name.endsWith('.cu'));
    if (!isProject && sources.length > 0) return sources;

    const target = this.targets.picked;
    this.output.begin(root);
    const title = 'jdbg: building the project';
    const { programs } = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title, cancellable: true },
      (_, cancel) =>
        report<{ programs: string[] }>(
          folder,
          ['deploy', ...(target ? [`--target=${target}`] : [])],
          {
            cancel,
            onMessages: (text) => {
              this.output.add(text);
            },
          },
        ).catch((error: unknown) => {
          if (cancel.isCancellationRequested) throw new vscode.CancellationError();
          this.output.showProblems();
          const first = this.output.firstError;
          throw new Error(first ? `The build failed.\n${first}` : messageOf(error));
        }),
    );
    const names = [...new Set([...(await listLaunches(root)), ...programs])];
    if (names.length > 0) return names;
    throw new Error('The project builds no program. Name one as "program" in launch.json.');
  }
}
