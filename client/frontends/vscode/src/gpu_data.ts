// The pages of the lane comparison and the image view.

import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  type ArrayRequest,
  ask,
  formatIndex,
  messageOf,
  type Places,
  type ThreadId,
} from './messages';
import { escapeHtml, type Render } from './panel';
import type { Place } from './stops';

export function comparisonPage(expression: string, wholeBlock: boolean): Render {
  return async ({ session, frameId }) => {
    const request = { expression, whole_block: wholeBlock, frameId };
    const { block, values } = await ask(session, 'compareGpuThreads', request);
    const cells = values.map(({ thread, value, error, is_outlier }) => {
      const id: ThreadId = { gpu: { block, thread } };
      const link = `command:jdbg.focus?${encodeURIComponent(JSON.stringify([id]))}`;
      return `<a href="${link}" title="Go to this thread" class="${is_outlier ? 'outlier' : ''}">
        <small>${formatIndex(thread)}</small>${escapeHtml(error ? `<${error}>` : value)}</a>`;
    });
    const outliers = values.filter((one) => one.is_outlier).length;
    return `<h2><code>${escapeHtml(expression)}</code></h2>
      <p>${String(values.length)} threads of block ${formatIndex(block)},
      ${String(outliers)} ${outliers === 1 ? 'outlier' : 'outliers'}</p>
      <div class="cells">${cells.join('')}</div>`;
  };
}

function describePlaces(name: string, places: Places): string {
  if (places.count === '0') return '';
  const more = Number(places.count) > places.indices.length ? ' …' : '';
  return `<p class="error">${places.count} ${name}, at ${places.indices.join(' ')}${more}</p>`;
}

export function imagePage(request: Omit<ArrayRequest, 'save_to' | 'frameId'>): Render {
  return async ({ session, frameId }) => {
    const folder = await mkdtemp(join(tmpdir(), 'jdbg-'));
    try {
      const file = join(folder, 'image.png');
      const array = await ask(session, 'readArray', { ...request, save_to: file, frameId });
      const [least, greatest, mean] = [array.least, array.greatest, array.mean].map((number) =>
        Number(number.toPrecision(6)),
      );
      const range = `, from ${String(least)} to ${String(greatest)}, mean ${String(mean)}`;
      return `<h2><code>${escapeHtml(request.expression)}</code></h2>
        <p>${array.shape.join(' × ')} ${array.type}${array.finite === '0' ? '' : range}</p>
        ${describePlaces('NaN (magenta)', array.nans)}
        ${describePlaces('infinite (red)', array.infinities)}
        <img alt="The array" src="data:image/png;base64,${await readFile(file, 'base64')}">`;
    } finally {
      await rm(folder, { recursive: true });
    }
  };
}

/** Whether jdbg must be told the sizes or the type. */
export async function needsShape(
  { session, frameId }: Place,
  expression: string,
): Promise<boolean> {
  const request = { expression, ...parseShape(''), save_to: '', frameId };
  return ask(session, 'readArray', request).then(
    () => false,
    (error: unknown) => /does not know its size|what numbers/.test(messageOf(error)),
  );
}

/** "480, 640; pitch 4096; type uint8" has two sizes. Commas within brackets split nothing. */
export function parseShape(text: string): Pick<ArrayRequest, 'sizes' | 'pitch' | 'type'> {
  const [sizes = ''] = text.split(';');
  const option = (name: string) =>
    new RegExp(`;\\s*${name}\\b([^;]*)`).exec(text)?.[1]?.trim() ?? '';
  return {
    sizes: sizes.split(/,(?![^([]*[)\]])/).filter((size) => size.trim() !== ''),
    pitch: option('pitch'),
    type: option('type'),
  };
}
