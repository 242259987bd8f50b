import * as vscode from 'vscode';
import { BuildOutput } from './build_output';
import { comparisonPage, imagePage, needsShape, parseShape } from './gpu_data';
import { askForThread, GpuThreads } from './gpu_threads';
import { ask, type ThreadId } from './messages';
import { Panel } from './panel';
import { jdbgPath, report } from './program';
import { Programs } from './programs';
import { type Place, Stops } from './stops';
import { Targets } from './targets';

const SETTLING_MS = 150;

/** What a command gets from a variable's context menu. */
interface Clicked {
  variable?: { evaluateName?: string };
}

function requireFolder(given?: vscode.WorkspaceFolder): vscode.WorkspaceFolder {
  const file = vscode.window.activeTextEditor?.document.uri;
  const folder =
    given ??
    (file && vscode.workspace.getWorkspaceFolder(file)) ??
    vscode.workspace.workspaceFolders?.[0];
  if (!folder) throw new Error("Open the project's folder first.");
  return folder;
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
  programs: Programs,
): Promise<vscode.DebugConfiguration | undefined> {
  // It says so if jdbg is missing, which VS Code would not.
  await report(folder, ['target', 'list']);
  const defaults = { type: 'jdbg', request: 'launch', name: 'jdbg', target: targets.picked };
  if (given.request) return { ...defaults, ...given };
  // F5 without a launch.json. Breakpoints say where the user wants to stop.
  const program = await programs.chosen(requireFolder(folder));
  const breakOnLaunch = !vscode.debug.breakpoints.some((one) => one.enabled);
  return program ? { ...defaults, name: program, program, breakOnLaunch } : undefined;
}

function registerDebugger(targets: Targets, programs: Programs): vscode.Disposable[] {
  return [
    vscode.debug.registerDebugConfigurationProvider('jdbg', {
      resolveDebugConfiguration: (folder, given) =>
        completeConfiguration(folder, given, targets, programs),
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
  const output = new BuildOutput();
  const programs = new Programs(context.workspaceState, targets, output);
  const stops = new Stops(output);
  const threads = new GpuThreads();
  const comparison = new Panel();
  const image = new Panel();
  let timer: NodeJS.Timeout | undefined;
  const shapes = new Map<string, string>();

  const requireStop = (): Place => {
    if (!stops.place) throw new Error('No program is stopped. Start one with F5, or pause it.');
    return stops.place;
  };
  const compare = (wholeBlock: boolean) => async (clicked?: Clicked) => {
    const frame = requireStop();
    const expression = await expressionOf(clicked, 'The expression to read in each thread');
    if (!expression) return;
    const title = wholeBlock ? 'Block' : 'Warp';
    await comparison.open(title, comparisonPage(expression, wholeBlock), frame);
  };
  const commands = {
    'jdbg.pickTarget': () => targets.pick(),
    'jdbg.pickProgram': () => programs.pick(requireFolder()),
    'jdbg.chosenProgram': () => programs.chosen(requireFolder()),
    'jdbg.endInput': () =>
      vscode.debug.activeDebugSession?.customRequest('evaluate', {
        expression: '`end-input',
        context: 'repl',
      }),
    'jdbg.pickProcess': (configuration?: { target?: string }) =>
      targets.pickProcess(configuration?.target),
    'jdbg.focus': async (given?: Partial<ThreadId>) => {
      const { session } = requireStop();
      const thread = given?.gpu ? { gpu: given.gpu } : await askForThread();
      if (thread) await ask(session, 'focus', thread);
    },
    'jdbg.compareWarp': compare(false),
    'jdbg.compareBlock': compare(true),
    'jdbg.showImage': async (clicked?: Clicked) => {
      const frame = requireStop();
      const expression = await expressionOf(
        clicked,
        'An array, a container, or a pointer to the image',
      );
      if (!expression) return;
      const shape = (await needsShape(frame, expression))
        ? await vscode.window.showInputBox({
            prompt: 'Rows, columns and perhaps channels. A pitch in bytes and a type may follow.',
            placeHolder: 'height, width; pitch 4096; type float32',
            value: shapes.get(expression),
            ignoreFocusOut: true,
          })
        : '';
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
    ...registerDebugger(targets, programs),
    output,
    stops,
    vscode.debug.registerDebugAdapterTrackerFactory('jdbg', stops),
    stops.onDidChange(() => {
      // A stop comes as several changes.
      clearTimeout(timer);
      timer = setTimeout(() => {
        threads.show(stops.place?.session);
        for (const panel of [comparison, image]) void panel.refresh(stops.place);
      }, SETTLING_MS);
    }),
  );
}
