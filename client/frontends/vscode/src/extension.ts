import * as vscode from 'vscode';
import { comparisonPage, imagePage, parseShape } from './gpu_data';
import { askForThread, GpuThreads } from './gpu_threads';
import { ask, type ThreadId } from './messages';
import { Panel } from './panel';
import { jdbgPath, report } from './program';
import { Targets } from './targets';

/** What a command gets from a variable's context menu. */
interface Clicked {
  variable?: { evaluateName?: string };
}

function shownFrame(): vscode.DebugStackFrame | undefined {
  const item = vscode.debug.activeStackItem;
  return item instanceof vscode.DebugStackFrame && item.session.type === 'jdbg' ? item : undefined;
}

function requireFrame(): vscode.DebugStackFrame {
  const frame = shownFrame();
  if (!frame) throw new Error('No program is stopped. Start one with F5, or pause it.');
  return frame;
}

async function expressionOf(clicked: Clicked | undefined, prompt: string): Promise<string> {
  const editor = vscode.window.activeTextEditor;
  const value = editor?.document.getText(editor.selection);
  return (
    clicked?.variable?.evaluateName ?? (await vscode.window.showInputBox({ prompt, value })) ?? ''
  );
}

async function completeConfiguration(
  folder: vscode.WorkspaceFolder | undefined,
  given: Partial<vscode.DebugConfiguration>,
  targets: Targets,
): Promise<vscode.DebugConfiguration | undefined> {
  // It says so if jdbg is missing, which VS Code would not.
  await report(folder, ['target', 'list']);
  const defaults = { type: 'jdbg', request: 'launch', name: 'jdbg', target: targets.picked };
  if (given.request) return { ...defaults, ...given };
  // F5 without a launch.json.
  const program = await vscode.window.showInputBox({
    prompt: 'The program to debug: one that the project builds, or a .cu file',
    value: folder?.name,
  });
  return program ? { ...defaults, name: program, program, breakOnLaunch: true } : undefined;
}

function registerDebugger(targets: Targets): vscode.Disposable[] {
  return [
    vscode.debug.registerDebugConfigurationProvider('jdbg', {
      resolveDebugConfiguration: (folder, given) => completeConfiguration(folder, given, targets),
    }),
    vscode.debug.registerDebugAdapterDescriptorFactory('jdbg', {
      createDebugAdapterDescriptor: ({ workspaceFolder }) =>
        new vscode.DebugAdapterExecutable(jdbgPath(workspaceFolder), ['dap'], {
          cwd: workspaceFolder?.uri.fsPath,
        }),
    }),
  ];
}

export function activate(context: vscode.ExtensionContext): void {
  const targets = new Targets(context.workspaceState);
  const threads = new GpuThreads();
  const comparison = new Panel();
  const image = new Panel();
  const shapes = new Map<string, string>();

  const compare = (wholeBlock: boolean) => async (clicked?: Clicked) => {
    const frame = requireFrame();
    const expression = await expressionOf(clicked, 'The expression to read in each thread');
    if (!expression) return;
    const title = wholeBlock ? 'Block' : 'Warp';
    await comparison.open(title, comparisonPage(expression, wholeBlock), frame);
  };
  const commands = {
    'jdbg.pickTarget': () => targets.pick(),
    'jdbg.pickProcess': (configuration?: { target?: string }) =>
      targets.pickProcess(configuration?.target),
    'jdbg.focus': async (given?: Partial<ThreadId>) => {
      const { session } = requireFrame();
      const thread = given?.gpu ? { gpu: given.gpu } : await askForThread();
      if (thread) await ask(session, 'focus', thread);
    },
    'jdbg.compareWarp': compare(false),
    'jdbg.compareBlock': compare(true),
    'jdbg.showImage': async (clicked?: Clicked) => {
      const frame = requireFrame();
      const expression = await expressionOf(clicked, 'An array, or a pointer to the image');
      if (!expression) return;
      const shape = await vscode.window.showInputBox({
        prompt: 'Rows, columns and perhaps channels. An array knows its own.',
        placeHolder: 'height, width; pitch 4096',
        value: shapes.get(expression),
        ignoreFocusOut: true,
      });
      if (shape === undefined) return;
      shapes.set(expression, shape);
      const page = imagePage({ expression, ...parseShape(shape) });
      await image.open('Image', page, frame);
    },
  };

  context.subscriptions.push(
    targets,
    vscode.window.registerTreeDataProvider('jdbg.gpuThreads', threads),
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(name, run)),
    ...registerDebugger(targets),
    vscode.debug.onDidChangeActiveStackItem(() => {
      const frame = shownFrame();
      threads.show(frame?.session);
      if (frame) for (const panel of [comparison, image]) void panel.refresh(frame);
    }),
  );
}
