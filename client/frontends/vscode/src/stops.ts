import * as vscode from 'vscode';
import type { BuildOutput } from './build_output';

/** What the GPU views look at. With no frame, it is the one that has the debugger's focus. */
export interface Place {
  session: vscode.DebugSession;
  frameId?: number;
}

interface Message {
  type: string;
  event?: string;
  command?: string;
  success?: boolean;
  body?: { output?: string };
}

/** Follows the debug adapter's messages. VS Code itself has no active frame where there is no source. */
export class Stops implements vscode.DebugAdapterTrackerFactory, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  /** The program has stopped, moved on, ended or been written to; or another frame is shown. */
  readonly onDidChange = this.changed.event;
  private stopped: vscode.DebugSession | undefined;
  private readonly listener = vscode.debug.onDidChangeActiveStackItem(() => {
    this.changed.fire(undefined);
  });

  constructor(private readonly output: BuildOutput) {}

  get place(): Place | undefined {
    const item = vscode.debug.activeStackItem;
    if (!this.stopped) return undefined;
    const isShown = item instanceof vscode.DebugStackFrame && item.session.id === this.stopped.id;
    return isShown ? { session: this.stopped, frameId: item.frameId } : { session: this.stopped };
  }

  createDebugAdapterTracker(session: vscode.DebugSession): vscode.DebugAdapterTracker {
    let isStarting = true;
    const project = session.configuration.project as string | undefined;
    this.output.begin(project ?? session.workspaceFolder?.uri.fsPath ?? '');
    return {
      onDidSendMessage: ({ type, event, command = '', success, body }: Message) => {
        if (isStarting && event === 'output') this.output.add(body?.output ?? '');
        if (type === 'response' && ['launch', 'attach'].includes(command)) {
          isStarting = false;
          if (success) this.output.showConsole();
          else this.output.showProblems();
        }
        const hasMoved = /^(continue|next|stepIn|stepOut)$/.test(command) && success;
        if (event === 'stopped') this.set(session);
        if (hasMoved || event === 'continued' || event === 'terminated') this.set(undefined);
        if (event === 'invalidated' || /^set(Variable|Expression)$/.test(command))
          this.set(this.stopped);
      },
      onWillStopSession: () => {
        if (this.stopped === session) this.set(undefined);
      },
    };
  }

  dispose(): void {
    this.listener.dispose();
    this.changed.dispose();
  }

  private set(stopped: vscode.DebugSession | undefined): void {
    this.stopped = stopped;
    this.changed.fire(undefined);
  }
}
