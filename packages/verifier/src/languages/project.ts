/** What `fix` and `verify` need to know of a language's repositories. Each language is asked about every repository. */
import type * as Effect from "effect/Effect"
import type { Folder, Node } from "../internal/workspace/layout.js"
import type { VerifierError } from "../Verifier.js"
import type { Commands, Variables } from "./commands.js"

export interface Project {
  /** Names of files and folders that tools leave behind. No copy or patch holds them, unless git tracks them. */
  readonly caches?: ReadonlyArray<string>
  /** Names of files that show their folder to be installed or built, even where nobody thought to ignore it. */
  readonly markers?: ReadonlyArray<string>
  /** Whether a path of the user's repository is for build output. Unless git tracks it, no copy or patch holds it. */
  readonly isBuilt?: (path: string) => boolean
  /** Whether a folder holds installed packages, which {@link Tools.arrange} puts in a copy's reach. */
  readonly isInstalled?: (directory: string) => boolean
  /** Names of such folders, and of files that map them. They are never source. */
  readonly installed?: ReadonlyArray<string>
  /** Names of folders that, where they are ignored, copies use in place as they are. */
  readonly vendored?: ReadonlyArray<string>
  /** Set when commands have no network, so that tools say what is missing and do not wait for it. */
  readonly offlineEnv?: Variables
  /** Looks at a repository, once. It must start none of the repository's code. */
  readonly open: (repository: Repository) => Effect.Effect<Tools, VerifierError>
  readonly commands: Commands
  /** What runs the tests, when the user names no command. */
  readonly defaults?: Defaults
  /** Needed where the tools themselves make no complaint of a dependency that was not installed. */
  readonly requirements?: Requirements
}

/** An ignored folder or large file that copies use in place, read-only. */
export interface SharedDependency {
  /** Relative to the root. */
  readonly path: string
  /** Where it really is, with links resolved. */
  readonly source: string
}

export interface Repository {
  /** What is copied. */
  readonly root: string
  /** Where commands start: `root` or a folder beneath it. */
  readonly directory: string
  /** `directory`, relative to `root`. */
  readonly prefix: string
  /** Relative to `root`. */
  readonly files: ReadonlyArray<string>
  readonly shared: ReadonlyArray<SharedDependency>
  /** Those of `shared` that this language claimed as installed. */
  readonly dependencies: ReadonlyArray<SharedDependency>
  /** What the commands are known to start, as they name it. */
  readonly programs: ReadonlyArray<string>
}

/** Where one copy is. */
export interface Site {
  /** The user's repository. */
  readonly root: string
  /** Whether the copy is shown at `root`, which hides the original. */
  readonly mounted: boolean
  /** The copy of `root`, as this process sees it. */
  readonly top: string
  /** The same, as commands see it. */
  readonly seenAt: string
  /** A writable folder outside the tree that is this copy's alone. It is reset for each candidate. */
  readonly cache: string
}

/** How one shared dependency appears in a copy. */
export interface Arrangement {
  /** What stands at its path. */
  readonly node: Node
  /** Where in the copy the original is mounted, relative to the root. */
  readonly mountAt?: string | undefined
  readonly readable: ReadonlyArray<string>
}

/** What a language's programs need to work in the copies of one repository. */
export interface Tools {
  /** Ways in which a copy may not be all of the code under test. The user hears of them before anything is spent. */
  readonly warnings?: ReadonlyArray<string>
  /** The user's downloads and settings, shown read-only if they exist. Name nothing that holds credentials. */
  readonly readable?: ReadonlyArray<string>
  /** Files and folders outside the repository whose change could change a result, though no lock file shows it. */
  readonly inputs?: ReadonlyArray<string>
  /** The caller's variables replace these. */
  readonly env?: (site: Site) => Variables
  /** Entries to put first in variables that list paths. The caller's follow, and are led into the copy. */
  readonly pathLists?: (site: Site) => Readonly<Record<string, ReadonlyArray<string>>>
  /** Folders of the repository to put before and after the user's `PATH`, by their absolute paths. */
  readonly programs?: { readonly before?: ReadonlyArray<string>; readonly after?: ReadonlyArray<string> }
  /** Default: the dependency is mounted, or else linked, as it is. */
  readonly arrange?: (dependency: SharedDependency, site: Site) => Arrangement
  /**
   * For a source file, relative to the root, whose change no copy can show to the tests by itself: `path` is an installed
   * file that was copied or built from it, by its absolute path, and `setup` the command line that installs it anew, offline.
   */
  readonly installedCopy?: (source: string) => { readonly path: string; readonly setup: string } | undefined
  /**
   * The paths of a dependency to copy whole, so that a write to `written` is seen by all that imports it. All are relative
   * to the dependency. Default: the least that holds the file.
   */
  readonly copiedTogether?: (dependency: SharedDependency, written: string) => ReadonlyArray<string>
  /** Files for a copy's tree that only an installed copy of the project has, by their paths from the root. */
  readonly provided?: (site: Site) => ReadonlyArray<readonly [path: string, node: Node]>
  /** Sets up what a new copy needs outside its tree, and returns more paths to show read-only. */
  readonly surround?: (site: Site) => ReadonlyArray<string>
  /**
   * What {@link Site.cache} starts with, under names that are this language's own. If the unchanged repository's checks
   * run first, later copies start with a duplicate of what they left there. Nothing that a candidate writes is kept.
   */
  readonly cache?: Effect.Effect<Folder, VerifierError> | undefined
  /** A folder in the tree, relative to the root, that starts empty and is kept in the same way, with what it is built from. */
  readonly buildFolder?: { readonly path: string; readonly isInput: (file: string) => boolean } | undefined
  /** How to build what a kept workspace holds on to between jobs. */
  readonly prebuild?: Prebuild | undefined
}

/** How to build a project's dependencies, and compile its tests, while running none of them. Paths are relative to the root. */
export interface Prebuild {
  readonly name: string
  /** Where the build goes: a {@link Tools.buildFolder}, or else an entry of {@link Site.cache}. */
  readonly path: string
  readonly isInTree: boolean
  /** The form of a check that only compiles, if it starts this language's tool. */
  readonly compiling: (argv: ReadonlyArray<string>) => ReadonlyArray<string> | undefined
  /** The same for checks that start it through a script. */
  readonly usual: ReadonlyArray<string>
  /** Whether a file says what the dependencies are. */
  readonly isManifest: (path: string) => boolean
  /** Whether the tool may run a file while it compiles, or be told by it to run another. */
  readonly isRun: (path: string) => boolean
}

/** The folder in which commands start, as a snapshot has it. */
export interface Configured {
  /** Every file beneath it. */
  readonly files: ReadonlyArray<string>
  /** One of {@link Defaults.reads}, with plain line ends. `up` counts folders above, within the repository. */
  readonly text: (name: string, up?: number) => string | undefined
}

export interface Suggestion {
  readonly argv: ReadonlyArray<string>
  /** Where it comes from, such as `package.json`. */
  readonly source: string
  /** No file says so: it is listed, but never run unasked. */
  readonly isGuess?: boolean
}

/** How a language's config files say what runs the tests. */
export interface Defaults {
  /** The names of the files whose text `suggest` needs. */
  readonly reads: ReadonlyArray<string>
  readonly suggest: (folder: Configured) => ReadonlyArray<Suggestion>
}

/** How many folders above are read, since a workspace keeps its settings at its top. */
export const LEVELS_ABOVE = 4

/** How to tell a dependency that is not installed from a mistake in an import. */
export interface Requirements {
  /** Matches the paths of files that declare dependencies. */
  readonly manifests: RegExp
  /** The package that a failure says cannot be found. */
  readonly missing: (failure: string) => string | undefined
  /** What a manifest says of it: the project's `own`, `required`, or `optional`, so that source may have to do without. */
  readonly standing: (name: string, manifest: { readonly path: string; readonly text: string }) => Standing | undefined
  /** Whether a file of the project would be found under that name. */
  readonly provides?: (name: string, path: string) => boolean
  /** How to install what is declared. */
  readonly cure: (files: ReadonlyArray<string>) => string
}

export type Standing = "own" | "required" | "optional"
