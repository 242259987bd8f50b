// What a build prints: in the Output view as it comes, and its errors in Problems.

import { existsSync } from 'node:fs';
import { isAbsolute, join, sep } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import * as vscode from 'vscode';

const SEVERITY = String.raw`(?:fatal |catastrophic )?(?<severity>error|warning)`;
const FORMS = [
  // gcc and clang.
  String.raw`^(?<file>[^:]+):(?<line>\d+):(?:(?<column>\d+):)? ${SEVERITY}: (?<text>.*)`,
  // nvcc.
  String.raw`^(?<file>.+?)\((?<line>\d+)\): ${SEVERITY}(?: #[\w-]+)?: (?<text>.*)`,
  String.raw`^CMake (?<severity>Error|Warning) at (?<file>.+):(?<line>\d+) (?<text>.*):`,
  // The linker.
  String.raw`^(?:\S*ld: )?(?<file>[^:]+):(?<line>\d+):(?:\(.*?\):)? (?<text>undefined reference.*)`,
].map((form) => new RegExp(form));

/** A build on the board, or of a Makefile, has the project's files in another folder. */
function findFile(root: string, named: string): string | undefined {
  if (isAbsolute(named) && !named.includes('/.jdbg/') && existsSync(named)) return named;
  const parts = named.split(sep);
  return parts
    .map((_, i) => join(root, ...parts.slice(i)))
    .find((path) => !path.includes('/.jdbg/', root.length) && existsSync(path));
}

export class BuildOutput implements vscode.Disposable {
  private readonly channel = vscode.window.createOutputChannel('jdbg');
  private readonly problems = vscode.languages.createDiagnosticCollection('jdbg');
  private root = '';
  private partialLine = '';
  private hasBuilt = false;
  /** For a notification, which has no room for the rest. */
  firstError: string | undefined;

  begin(root: string): void {
    this.root = root;
    this.partialLine = '';
    this.hasBuilt = false;
    this.firstError = undefined;
  }

  add(text: string): void {
    const lines = (this.partialLine + text).split('\n');
    this.partialLine = lines.pop() ?? '';
    for (const line of lines) this.addLine(stripVTControlCharacters(line).trimEnd());
  }

  /** After a success, so that the build's output does not hide the program's. */
  showConsole(): void {
    if (!this.hasBuilt) return;
    void vscode.commands.executeCommand('workbench.panel.repl.view.focus', { preserveFocus: true });
  }

  /** After a failure. */
  showProblems(): void {
    if (this.firstError) void vscode.commands.executeCommand('workbench.action.problems.focus');
  }

  dispose(): void {
    this.channel.dispose();
    this.problems.dispose();
  }

  private addLine(line: string): void {
    if (!this.hasBuilt && line.startsWith('jdbg: building ')) {
      this.hasBuilt = true;
      this.problems.clear();
      this.channel.clear();
      this.channel.show(true);
    }
    this.channel.appendLine(line);
    const found = FORMS.map((form) => form.exec(line)?.groups).find(Boolean);
    const file = found?.file && findFile(this.root, found.file);
    if (!found || !file) return;
    const isError = found.severity?.toLowerCase() !== 'warning';
    const row = Math.max(Number(found.line) - 1, 0);
    const column = Math.max(Number(found.column ?? 1) - 1, 0);
    const problem = new vscode.Diagnostic(
      new vscode.Range(row, column, row, found.column ? column : Number.MAX_SAFE_INTEGER),
      found.text ?? line,
      isError ? vscode.DiagnosticSeverity.Error : vscode.DiagnosticSeverity.Warning,
    );
    problem.source = 'jdbg';
    const uri = vscode.Uri.file(file);
    // A header's error comes once for each source that includes it.
    const others = (this.problems.get(uri) ?? []).filter(
      (other) => other.message !== problem.message || !other.range.isEqual(problem.range),
    );
    this.problems.set(uri, [...others, problem]);
    if (isError) this.firstError ??= line;
  }
}
