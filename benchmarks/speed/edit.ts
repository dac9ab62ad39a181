/** One-line edits that break nothing, and that no cache has seen. */
import type { Language } from "./rows.js"

let edits = Date.now()

const LINES: Readonly<Record<Language, (id: number) => string>> = {
  python: (id) => `# Edit ${id}`,
  javascript: (id) => `// Edit ${id}`,
  // After a mere comment the test program is the same, and `go test` would not run it.
  go: (id) => `var edit${id} int; func init() { edit${id}++ }`,
  rust: (id) => `// Edit ${id}`,
  java: (id) => `// Edit ${id}`
}

export const newLine = (language: Language): string => `${LINES[language](++edits)}\n`
