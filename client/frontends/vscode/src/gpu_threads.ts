import { basename } from 'node:path';
import * as vscode from 'vscode';
import { ask, type Dim3, formatIndex, type Group, type ThreadId } from './messages';

/** The GPU Threads view: where the threads of the stopped session stand, in groups. */
export class GpuThreads implements vscode.TreeDataProvider<Group> {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private stopped: vscode.DebugSession | undefined;

  /** Undefined while the program runs, and after its end. */
  show(stopped: vscode.DebugSession | undefined): void {
    this.stopped = stopped;
    this.changed.fire(undefined);
  }

  async getChildren(parent?: Group): Promise<Group[]> {
    if (parent || !this.stopped) return [];
    try {
      return (await ask(this.stopped, 'groupGpuThreads', {})).groups;
    } catch {
      // Plain gdb, or a program that has gone on. The view's own text covers both.
      return [];
    }
  }

  getTreeItem(group: Group): vscode.TreeItem {
    const { place, first } = group;
    const item = new vscode.TreeItem(
      place ? `${basename(place.file)}:${String(place.line)}` : group.address,
    );
    const count = Number(group.count);
    item.description = `${count.toLocaleString()} ${count === 1 ? 'thread' : 'threads'} of ${group.kernel}`;
    item.tooltip = `The first is block ${formatIndex(first.gpu.block)} thread ${formatIndex(first.gpu.thread)}`;
    item.iconPath = new vscode.ThemeIcon(group.has_focus ? 'debug-stackframe' : 'layers');
    item.command = { command: 'jdbg.focus', title: 'Focus', arguments: [first] };
    return item;
  }
}

function parseIndex(text: string | undefined): Dim3 {
  const [x = 0, y = 0, z = 0] = (text?.match(/\d+/g) ?? []).map(Number);
  return { x, y, z };
}

export async function askForThread(): Promise<ThreadId | undefined> {
  const form = /^\s*block\s*(\(?[\d,\s]+\)?)\s*thread\s*(\(?[\d,\s]+\)?)\s*$/;
  const text = await vscode.window.showInputBox({
    prompt: 'The GPU thread to go to',
    value: 'block 0 thread 0',
    validateInput: (typed) => (form.test(typed) ? null : 'As in: block 5 thread 3,12'),
  });
  const parts = form.exec(text ?? '');
  return parts ? { gpu: { block: parseIndex(parts[1]), thread: parseIndex(parts[2]) } } : undefined;
}
