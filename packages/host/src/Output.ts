/** Reads any amount of output in bounded memory. */
import { MessageChannel, type MessagePort } from "node:worker_threads"

const MAX_LINE_BYTES = 1024 * 1024
const NEWLINE = 0x0a

let closedPort: MessagePort | undefined

/**
 * Frees a chunk from a pipe, which must not be used again. Left to the garbage collector, chunks pile up past the limit
 * in `benchmarks/output-memory.ts`. Node 20 has no `ArrayBuffer.transfer`, but frees what is sent to a closed port.
 */
export const free = (chunk: Buffer): void => {
  if (!(chunk.buffer instanceof ArrayBuffer) || chunk.length !== chunk.buffer.byteLength) return
  if (closedPort === undefined) {
    closedPort = new MessageChannel().port1
    closedPort.close()
  }
  closedPort.postMessage(undefined, [chunk.buffer])
}

/** The end of a stream of bytes. */
export class Tail {
  private readonly ring: Buffer
  /** How many bytes were ever added. */
  total = 0

  constructor(bytes: number) {
    this.ring = Buffer.allocUnsafe(bytes)
  }

  add(chunk: Buffer): void {
    const size = this.ring.length
    this.total += chunk.length
    const kept = chunk.subarray(Math.max(0, chunk.length - size))
    const copied = kept.copy(this.ring, (this.total - kept.length) % size)
    kept.copy(this.ring, 0, copied)
  }

  text(): string {
    if (this.total <= this.ring.length) return this.ring.toString("utf8", 0, this.total)
    const seam = this.total % this.ring.length
    const bytes = Buffer.concat([this.ring.subarray(seam), this.ring.subarray(0, seam)])
    const firstWholeCharacter = bytes.findIndex((byte, index) => index === 3 || (byte & 0xc0) !== 0x80)
    return bytes.toString("utf8", Math.max(0, firstWholeCharacter))
  }
}

/** Splits a stream of bytes into lines, each cut to 1 MiB, where `readline` would hold an endless line whole. */
export class Lines {
  private readonly line = Buffer.allocUnsafe(MAX_LINE_BYTES)
  private readonly emit: (line: string) => void
  private length = 0

  constructor(emit: (line: string) => void) {
    this.emit = emit
  }

  add(chunk: Buffer): void {
    let start = 0
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      this.length += chunk.copy(this.line, this.length, start, end)
      this.flush()
      start = end + 1
    }
    this.length += chunk.copy(this.line, this.length, start)
  }

  end(): void {
    if (this.length > 0) this.flush()
  }

  private flush(): void {
    const text = this.line.toString("utf8", 0, this.length)
    this.length = 0
    this.emit(text.endsWith("\r") ? text.slice(0, -1) : text)
  }
}
