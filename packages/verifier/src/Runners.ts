/** How each language runs: one module's tests, and a repository's commands. `@coder/syntax` has how it reads. */
import type { Language } from "@coder/syntax/Languages"
import type { Module } from "./internal/testing/runner.js"
import { module as goModule } from "./languages/go/module/runner.js"
import { project as go } from "./languages/go/project.js"
import { module as javaModule } from "./languages/java/module/runner.js"
import { project as java } from "./languages/java/project/index.js"
import { moduleOf } from "./languages/javascript/module/runner.js"
import { project as javascript } from "./languages/javascript/project/index.js"
import type { Project } from "./languages/project.js"
import { module as pythonModule } from "./languages/python/module/runner.js"
import { project as python } from "./languages/python/project/index.js"
import { module as rustModule } from "./languages/rust/module/runner.js"
import { project as rust } from "./languages/rust/project.js"

export const modules: Readonly<Record<Language, Module>> = {
  python: pythonModule,
  javascript: moduleOf({ typescript: false }),
  typescript: moduleOf({ typescript: true }),
  go: goModule,
  rust: rustModule,
  java: javaModule
}

export const projects: ReadonlyArray<Project> = [python, javascript, go, rust, java]
