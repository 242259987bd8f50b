import * as vscode from 'vscode';
import { messageOf } from './messages';
import { report } from './program';

interface Target {
  name: string;
  address: string;
  architecture: string;
  selected: boolean;
}

interface Process {
  pid: number;
  name: string;
  command: string;
  uses_gpu?: boolean;
}

const KEY = 'target';

/** The board of this workspace, shown in the status bar. */
export class Targets implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Left);

  constructor(private readonly state: vscode.Memento) {
    this.item.name = 'jdbg target';
    this.item.command = 'jdbg.pickTarget';
    this.item.show();
    void this.show();
  }

  /** Undefined leaves the choice to jdbg. */
  get picked(): string | undefined {
    return this.state.get<string>(KEY);
  }

  async pick(): Promise<void> {
    const items = (await list()).map((target) => ({
      label: target.name,
      description: `${target.address}, ${target.architecture}`,
      name: target.selected ? undefined : target.name,
    }));
    const placeHolder = 'The board to debug on. `jdbg target add` adds one.';
    const choice = await vscode.window.showQuickPick(items, { placeHolder });
    if (!choice) return;
    await this.state.update(KEY, choice.name);
    await this.show();
  }

  async pickProcess(target = this.picked): Promise<string | undefined> {
    const { processes } = await report<{ processes: Process[] }>(firstFolder(), [
      'ps',
      ...(target ? [`--target=${target}`] : []),
    ]);
    const items = processes
      .sort((a, b) => Number(b.uses_gpu ?? false) - Number(a.uses_gpu ?? false) || b.pid - a.pid)
      .map((process) => ({
        label: process.name,
        description: String(process.pid) + (process.uses_gpu ? ', uses the GPU' : ''),
        detail: process.command,
        pid: String(process.pid),
      }));
    const options = {
      placeHolder: 'The process to attach to',
      matchOnDescription: true,
      matchOnDetail: true,
    };
    return (await vscode.window.showQuickPick(items, options))?.pid;
  }

  dispose(): void {
    this.item.dispose();
  }

  private async show(): Promise<void> {
    try {
      const name = this.picked ?? (await list()).find((target) => target.selected)?.name;
      this.item.text = `$(circuit-board) ${name ?? 'No target'}`;
      this.item.tooltip = 'jdbg: Select Target';
    } catch (error) {
      this.item.text = '$(warning) jdbg';
      this.item.tooltip = messageOf(error);
    }
  }
}

function firstFolder(): vscode.WorkspaceFolder | undefined {
  return vscode.workspace.workspaceFolders?.[0];
}

async function list(): Promise<Target[]> {
  return (await report<{ targets: Target[] }>(firstFolder(), ['target', 'list'])).targets;
}
