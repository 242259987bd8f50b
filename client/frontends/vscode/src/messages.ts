// jdbg's own requests to the debug adapter. Their messages are those of proto/jdbg/v1/debug.proto,
// in protobuf's JSON mapping, where a 64-bit number is a string.

import type * as vscode from 'vscode';

export interface Dim3 {
  x: number;
  y: number;
  z: number;
}

export interface ThreadId {
  gpu: { kernel?: number; block: Dim3; thread: Dim3 };
}

export interface Group {
  kernel: string;
  place?: { file: string; line: number };
  address: string;
  count: string;
  first: ThreadId;
  has_focus: boolean;
}

export interface Comparison {
  block: Dim3;
  values: { thread: Dim3; value: string; error: string; is_outlier: boolean }[];
}

export interface ArrayRequest {
  expression: string;
  sizes: string[];
  pitch: string;
  type: string;
  save_to: string;
  frameId?: number;
}

export interface Places {
  count: string;
  indices: string[];
}

export interface ArraySummary {
  shape: string[];
  type: string;
  finite: string;
  least: number;
  greatest: number;
  mean: number;
  nans: Places;
  infinities: Places;
}

interface Requests {
  focus: [ThreadId, unknown];
  groupGpuThreads: [Record<string, never>, { groups: Group[] }];
  compareGpuThreads: [{ expression: string; whole_block: boolean; frameId?: number }, Comparison];
  readArray: [ArrayRequest, ArraySummary];
}

export async function ask<Name extends keyof Requests>(
  session: vscode.DebugSession,
  name: Name,
  request: Requests[Name][0],
): Promise<Requests[Name][1]> {
  return (await session.customRequest(`jdbg/${name}`, request)) as Requests[Name][1];
}

export function formatIndex(index: Dim3): string {
  return `(${[index.x, index.y, index.z].join(',')})`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
