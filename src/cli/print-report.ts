import { toJson } from '../report/escape.js';
import { toMarkdown, toMarkdownTable } from '../report/markdown.js';
import type { Report } from '../report/report.js';
import { toTable, toText } from '../report/text.js';
import { print, tell, terminal, wantsColour } from './output.js';

export interface OutputFlags {
  output: string;
}

export function reportText(report: Report): string {
  return toText(report, { colour: wantsColour(terminal()), columns: terminal()?.columns || undefined });
}

export function tellReport(report: Report): void {
  tell(toText(report, { colour: wantsColour(terminal('stderr')) }));
}

export function printReport(format: string, report: () => Report, json: () => unknown): void {
  print(format === 'json' ? toJson(json()) : format === 'markdown' ? toMarkdown(report()) : reportText(report()));
}

export function printTable(format: string, rows: () => string[][], json: () => unknown): void {
  print(format === 'json' ? toJson(json()) : format === 'markdown' ? toMarkdownTable(rows()) : toTable(rows()));
}
