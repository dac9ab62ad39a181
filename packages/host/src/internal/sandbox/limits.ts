/** The limits of a sandbox, with their defaults. */
import type { Options } from "./terms.js"

const MIB = 1024 * 1024

export const defaults = { memoryMb: 4096, maxProcesses: 1024, maxFileMb: 1024, maxOutputKb: 256 }

export interface Limits {
  readonly memoryBytes: number
  /** Threads count too, as they do for the kernel. */
  readonly processes: number
  readonly fileBytes: number
  readonly outputBytes: number
}

export const of = (options: Options): Limits => ({
  memoryBytes: Math.ceil((options.memoryMb ?? defaults.memoryMb) * MIB),
  processes: Math.ceil(options.maxProcesses ?? defaults.maxProcesses),
  fileBytes: Math.ceil((options.maxFileMb ?? defaults.maxFileMb) * MIB),
  outputBytes: Math.ceil((options.maxOutputKb ?? defaults.maxOutputKb) * 1024)
})
