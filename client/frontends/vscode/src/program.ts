// The jdbg program on this machine.

import { execFile } from 'node:child_process';
import * as vscode from 'vscode';

export function jdbgPath(folder: vscode.WorkspaceFolder | undefined): string {
  return vscode.workspace.getConfiguration('jdbg', folder).get('path', 'jdbg');
}

interface Progress {
  cancel: vscode.CancellationToken;
  onMessages: (text: string) => void;
}

/** Runs a command with --json. It fails with jdbg's own words. */
export function report<Report>(
  folder: vscode.WorkspaceFolder | undefined,
  words: string[],
  progress?: Progress,
): Promise<Report> {
  const path = jdbgPath(folder);
  const options = { cwd: folder?.uri.fsPath, maxBuffer: 64 << 20 };
  return new Promise<string>((resolve, reject) => {
    const child = execFile(path, [...words, '--json'], options, (error, output, errors) => {
      if (error?.code === 'ENOENT') {
        reject(new Error(`There is no program '${path}'. Put jdbg on PATH, or set jdbg.path.`));
      } else if (error) {
        const last = errors.slice(Math.max(errors.lastIndexOf('jdbg: error: '), 0));
        reject(new Error(last.trim() || error.message));
      } else {
        resolve(output);
      }
    });
    if (progress) child.stderr?.on('data', progress.onMessages);
    progress?.cancel.onCancellationRequested(() => child.kill('SIGINT'));
  }).then((output) => JSON.parse(output) as Report);
}
