import { fileURLToPath } from "node:url"

/** The path of a shipped non-TypeScript source. This file sits one level below `assets/`'s parent in every build. */
export const asset = (path: string): string => fileURLToPath(new URL(`../assets/${path}`, import.meta.url))
