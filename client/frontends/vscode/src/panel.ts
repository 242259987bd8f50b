import * as vscode from 'vscode';
import { messageOf } from './messages';
import type { Place } from './stops';

/** Makes a page's body from the frame that the editor shows. */
export type Render = (place: Place) => Promise<string>;

const STYLE = `
  h2 { font-weight: normal; }
  code, .cells { font-family: var(--vscode-editor-font-family); }
  .cells { display: grid; grid-template-columns: repeat(auto-fill, minmax(8em, 1fr)); gap: 3px; }
  .cells a { padding: 3px 6px; color: inherit; text-decoration: none; overflow-wrap: anywhere;
             background: var(--vscode-textCodeBlock-background); border: 1px solid transparent; }
  .cells a:hover { border-color: var(--vscode-focusBorder); }
  .cells small { display: block; color: var(--vscode-descriptionForeground); }
  .cells .outlier { background: var(--vscode-inputValidation-errorBackground);
                    border-color: var(--vscode-inputValidation-errorBorder); font-weight: bold; }
  .error { color: var(--vscode-errorForeground); white-space: pre-wrap; }
  img { width: 100%; max-height: 80vh; object-fit: contain; object-position: left top;
        image-rendering: pixelated; }`;

/** For a program's values and names, which stay text. */
export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (mark) => `&#${String(mark.charCodeAt(0))};`);
}

/** A page beside the editor that follows that frame from stop to stop. It runs no script. */
export class Panel {
  private panel: vscode.WebviewPanel | undefined;
  private render: Render | undefined;
  private refreshes = 0;

  async open(title: string, render: Render, stop: Place): Promise<void> {
    if (!this.panel) {
      const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
      const options = { enableCommandUris: ['jdbg.focus'] };
      this.panel = vscode.window.createWebviewPanel('jdbg', title, place, options);
      this.panel.onDidDispose(() => (this.panel = undefined));
    }
    this.panel.title = title;
    this.panel.reveal(undefined, true);
    this.render = render;
    await this.refresh(stop);
  }

  /** With no stop, it shows no data: that would be an earlier stop's. */
  async refresh(stop: Place | undefined): Promise<void> {
    if (!this.panel || !this.render) return;
    const own = ++this.refreshes;
    const body = stop
      ? await this.render(stop).catch(
          (error: unknown) => `<p class="error">${escapeHtml(messageOf(error))}</p>`,
        )
      : '<p>The program is not stopped.</p>';
    if (own === this.refreshes) this.show(body);
  }

  private show(body: string): void {
    if (!this.panel) return;
    const policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
    this.panel.webview.html = `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="${policy}"><style>${STYLE}</style>
      </head><body>${body}</body></html>`;
  }
}
