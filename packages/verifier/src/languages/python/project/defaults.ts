/** The project's environment comes first on `PATH`, so its runner needs no `uv run` or `poetry run`. */
import type { Configured, Defaults } from "../../project.js"

const REQUIRED = /^[^#\n]*(?<![\w.-])pytest\b/m

/** What shows, in each file, that the project uses pytest. Those that only make it a dependency come last. */
const PYTEST_SIGNS: Readonly<Record<string, RegExp>> = {
  "pytest.ini": /^/,
  ".pytest.ini": /^/,
  "pytest.toml": /^/,
  "tox.ini": /^\[pytest\]/m,
  "setup.cfg": /^\[tool:pytest\]/m,
  "pyproject.toml": /^\s*\[tool\.pytest\b|^\s*pytest\s*=|^[^#\n]*["']pytest\s*[-"'<>=~![;]/m,
  "conftest.py": /^/,
  "tests/conftest.py": /^/,
  "requirements-dev.txt": REQUIRED,
  "requirements-test.txt": REQUIRED,
  "requirements.txt": REQUIRED,
  "environment.yml": REQUIRED
}

const TOX_SIGNS: Readonly<Record<string, RegExp>> = {
  "tox.ini": /^\[testenv\b/m,
  "tox.toml": /^/,
  "pyproject.toml": /^\s*\[tool\.tox\b/m
}

const TEST_FILE = /(^|\/)(test_\w*|\w+_test|tests)\.py$/

/** Only `-m` lets tests in a plain folder import the modules at the top. */
const pytest = ({ files, text }: Configured): ReadonlyArray<string> => {
  const hasModules = files.some((path) => /^(?!setup\.|noxfile\.|tests?\/)\w+(\/__init__)?\.py$/.test(path))
  const isTopImportable =
    files.some((path) => /^(conftest|test_\w*|tests?\/__init__)\.py$/.test(path)) ||
    Object.keys(PYTEST_SIGNS).some((name) => /^\s*pythonpath\s*=/m.test(text(name) ?? ""))
  return hasModules && !isTopImportable ? ["python3", "-m", "pytest"] : ["pytest"]
}

export const defaults: Defaults = {
  reads: [...Object.keys(PYTEST_SIGNS), "tox.toml"],
  suggest: (folder) => {
    const shownBy = (signs: Readonly<Record<string, RegExp>>) =>
      Object.entries(signs).find(([name, sign]) => {
        const text = folder.text(name)
        return text !== undefined && sign.test(text)
      })?.[0]
    const [withPytest, withTox] = [shownBy(PYTEST_SIGNS), shownBy(TOX_SIGNS)]
    if (withPytest) return [{ argv: pytest(folder), source: withPytest }]
    if (folder.files.includes("manage.py")) return [{ argv: ["python3", "manage.py", "test"], source: "manage.py" }]
    if (withTox) return [{ argv: ["tox"], source: withTox }]
    const source = folder.files.find((path) => TEST_FILE.test(path))
    if (source === undefined) return []
    return [pytest(folder), ["python3", "-m", "unittest"]].map((argv) => ({ argv, source, isGuess: true }))
  }
}
