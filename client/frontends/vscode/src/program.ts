// The jdbg program on this machine.

import { execFile } from 'node:child_process';
import * as vscode from 'vscode';

export function jdbgPath(folder: vscode.WorkspaceFolder | undefined): string {
  return vscode.workspace.getConfiguration('jdbg', folder).get('path', 'jdbg');
}

/** Runs a command with --json. It fails with jdbg's own words. */
export function report<Report>(
  folder: vscode.WorkspaceFolder | undefined,
  words: string[],
): Promise<Report> {
  const path = jdbgPath(folder);
  const options = { cwd: folder?.uri.fsPath, maxBuffer: 64 << 20 };
  return new Promise<string>((resolve, reject) => {
    execFile(path, [...words, '--json'], options, (error, output, errors) => {
      if (error?.code === 'ENOENT') {
        reject(new Error(`There is no program '${path}'. Put jdbg on PATH, or set jdbg.path.`));
      } else if (error) {
        reject(new Error(errors.trim() || error.message));
      } else {
        resolve(output);
      }
    });
  }).then((output) => JSON.parse(output) as Report);
}
