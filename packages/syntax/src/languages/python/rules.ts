import { captures } from "@coder/host/Text"
import { type Rules, valuesOf } from "../rules.js"
import { syntax } from "./syntax.js"

const RUNNER_MODULES = /^(_?pytest|pytest_\w+|pluggy|iniconfig|unittest|doctest|(site|user)customize|xdist|coverage)$/
/** What Python's runners import as they start, when the working folder may already be first on the path. */
const STARTUP_MODULES = new Set(
  `argparse ast atexit bdb bisect bz2 calendar cmd code codeop collections configparser contextlib copy csv dataclasses
  datetime decimal difflib dis email enum exceptiongroup fnmatch fractions functools getpass gettext glob heapq importlib
  inspect json keyword linecache locale logging lzma numbers opcode operator packaging pathlib pdb pickle pkgutil platform
  pprint py pygments random re reprlib runpy selectors shlex shutil signal socket string struct subprocess tempfile
  textwrap threading token tokenize tomli tomllib traceback types typing typing_extensions urllib uuid warnings weakref
  xml zipfile`.split(/\s+/)
)

const shadowsRunner = (path: string): boolean => {
  const module = /^(?:(src|tests?)\/)?(\w+)(?:\/__init__|\/__main__)?(?:\.py|(?:\.[\w-]+)?\.(?:so|pyd))$/.exec(path)
  const name = module?.[2] ?? ""
  return RUNNER_MODULES.test(name) || (module?.[1] === undefined && STARTUP_MODULES.has(name))
}

const modules = (name: string): ReadonlyArray<string> => {
  const path = name.replaceAll(".", "/")
  return [`${path}.py`, `${path}/__main__.py`]
}

const CONFTEST = /(^|\/)conftest\.py$/

export const rules: Rules = {
  paths: {
    tests: [],
    testGlobs: ["test_*.py"],
    fixtures: CONFTEST,
    config: [
      /^(conftest|sitecustomize|usercustomize|noxfile|setup)\.py$/,
      /^(\.?pytest\.(ini|toml)|tox\.(ini|toml)|setup\.cfg|pyproject\.toml|pyvenv\.cfg|hatch\.toml|uv\.toml|pipfile)$/,
      /^(\.coveragerc|\.?mypy\.ini|\.?ruff\.toml|\.flake8|\.?pylintrc|pyrightconfig\.json|\.python-version)$/,
      /\.(pth|pyc|egg-link)$/
    ],
    configFolders: /\.venv|\.tox|site-packages|__pycache__|[^/]+\.(dist|egg)-info/,
    shadowsRunner,
    secretGlobs: ["{secret,secrets}.py"]
  },
  commands: {
    wrappers: /^(uv|poetry|pipenv|pdm|hatch)$/,
    interpreters: /^(python[\d.]*|pypy3?|coverage)$/,
    runners: /^(pytest|py\.test|unittest)$/,
    subjects: (args) =>
      args.includes("--doctest-modules")
        ? args
        : args.filter((_, index) => args[index - 1]?.startsWith("--cov") === true),
    files: (program, args) =>
      (program === "unittest" ? args : /^py\.?test$/.test(program) ? valuesOf("-p", args) : []).flatMap(modules),
    modules,
    setup: {
      configs: CONFTEST,
      files: (text) =>
        captures(text, /\bpytest_plugins\s*=\s*(\[[^\]]*\]|\([^)]*\)|"[^"]*"|'[^']*')/g)
          .flatMap((value) => captures(value, /["']([^"']+)["']/g))
          .map((name) => `${name.replaceAll(".", "/")}.py`)
    },
    isFiltered: ({ argv }) => argv.some((word) => /^(-k|--deselect)(=|$)/.test(word))
  },
  content: {
    tampering: {
      lines: [
        /^(?!>>> )(?:(?:.*[;:]\s*)?(?:import|from)\b.*\b_pytest\b|.*["']_pytest[."'])/,
        /^(?!>>> ).*(?:\b(?:pytest|unittest|TestCase)(?:\.\w+)+\s*=(?!=)|\bsetattr\(\s*(?:pytest|unittest|TestCase)\b)/
      ],
      plugin: /^[ \t]*(?:import|from) +_?pytest\b/m
    },
    skip: /\bSkipTest\b|\b(pytest|unittest)\.(importor)?(skip|xfail)|\bSkipped\b/i,
    earlyExit:
      /^(?:import \w+; *)?(?:(?:sys\.)?exit\(0?\)|raise SystemExit(?:\(0?\))?\s*$)|\b(?:os\._exit\(0\)|raise (?:unittest\.)?SkipTest\b)/,
    doctests: {
      examples: /^[ \t]*>>> .*(?:\n(?![ \t]*(?:$|>>> |"""|''')).*)*/gm,
      areRun: (path, baseline) =>
        baseline.some(
          ({ argv, tests }) =>
            argv.some((word) => word.includes("doctest")) || tests?.some(({ file }) => file === path) === true
        )
    }
  },
  failures: {
    assertion: /^E +(assert |Failed: DID NOT )|^(E +)?AssertionError\b|: AssertionError$/m,
    thrown: /^(?:E +)?(?:\w+\.)*(?<type>(?!Traceback|Hint|FAILED|ERROR|FAIL)[A-Z]\w+)(?:: (?<text>.*))?$/gm,
    missing: [
      /ImportError: cannot import name '(\w+)'/g,
      /ModuleNotFoundError: No module named '(?:\w+\.)*(\w+)'/g,
      /AttributeError: (?!'NoneType').* has no attribute '(\w+)'/g,
      /TypeError: .* got an unexpected keyword argument '(\w+)'/g
    ]
  },
  tests: {
    declared: (source) => captures(syntax.masked(source), /^(?:async )?def (test\w*)/gm),
    skips: /skip|xfail|expectedFailure|^\s*@(?!pytest\.(fixture|mark\.parametrize))/im,
    sharedSkips: { files: CONFTEST, sign: /skip|xfail/ },
    mayNotRun: ({ source }) => /pytest\.mark\.(?!parametrize)|@pytest\.fixture.*\ndef test/.test(source),
    isCollected: (id) => /::test[^.:[]*(\[|$)/i.test(id) || /^[\w.-]+\.[A-Z_]\w*\.test\w*$/.test(id)
  }
}
