import { describe, expect, it } from "vitest"
import { endpoint, PATIENCE } from "./harness.js"
import { repository } from "./repository.js"

const whole = (files: Record<string, string>) =>
  Object.entries(files)
    .map(([path, text]) => `${path}\n\`\`\`\n${text}\`\`\`\n`)
    .join("\n")

const api = (status: number, more = "") => `def create(name=""):\n    return {"status": ${status}${more}}\n`
const test = (name: string, check: string) => `\n\ndef test_${name}():\n    assert ${check}\n`
const pinned = (status: number) => `from api import create\n${test("status", `create()["status"] == ${status}`)}`
const HAS_ID = test("id", 'create("ann").get("id") == "ANN"')
const ID = ', "id": name.upper()'
const PYTEST = ["--verify", "python3 -m pytest -q"]
const ALLOW = ["--allow-tests", "test_*.py"]
const TASK = "create() gives status 201, and the name in capitals as its id"

const fix = async (
  repo: ReturnType<typeof repository>,
  replies: ReadonlyArray<string>,
  ...flags: ReadonlyArray<string>
) => {
  const model = await endpoint([...replies])
  const run = await repo.coder(["fix", ...flags, ...model.flags, "--json"])
  return { ...run, requests: model.requests }
}

/** The flags of the command that the closing advice gives, from `--resume` on. */
const advised = (stderr: string) =>
  (/^Try: .* (--resume .*)$/m.exec(stderr)?.[1] ?? "").split(" ").map((word) => word.replaceAll("'", ""))

describe("--allow-tests", PATIENCE, () => {
  const files = { "api.py": api(200), "test_api.py": pinned(200) }
  const both = whole({ "api.py": api(201), "test_api.py": pinned(201) })

  it("shows each old and new expectation, asks no more, and passes once that is accepted", async () => {
    const repo = repository(files)
    const first = await fix(repo, [both], TASK, ...PYTEST, ...ALLOW, "--apply")
    expect(first).toMatchObject({ code: 4, json: { gens_spent: 1, applied: false } })
    expect(first.json.review).toMatchObject([
      { kind: "behaviour-changed", before: expect.stringContaining("200"), after: expect.stringContaining("201") }
    ])
    const { run_id, review } = first.json
    const again = await fix(repo, [], "--resume", run_id, "--accept", review[0].id, "--report", "../proof")
    expect(again).toMatchObject({ code: 0, json: { red_to_green: ["test_api.py::test_status"] } })
    expect((await repo.coder(["verify", "--proof", "../proof/proof.json"])).code).toBe(4)
    expect((await repo.coder(["verify", "--proof", "../proof/proof.json", "--accept", review[0].id])).code).toBe(0)
  })

  it("opens only tests, and --yes accepts no test that was bent to fit", async () => {
    const repo = repository({ ...files, "test_api.py": pinned(200) + HAS_ID, "conftest.py": "\n" })
    const replies = [
      whole({ "api.py": api(201, ID), "conftest.py": "collect_ignore = []\n" }),
      whole({ "api.py": api(201), "test_api.py": pinned(201) + test("id", "create()") }),
      whole({ "api.py": api(201, ID), "test_api.py": pinned(201) + HAS_ID })
    ]
    const run = await fix(repo, replies, TASK, ...PYTEST, "--allow-tests", "**", "--yes")
    expect(run.json).toMatchObject({ passed: true, gens_spent: 3, accepted: [{ kind: "behaviour-changed" }] })
    expect(run.json.attempts[0].failing).toEqual(["conftest.py"])
    expect(run.json.attempts[1].failing.join()).toContain("bent-test")
  })

  it("does not let --yes accept a red test that is rewritten, or a broken one that is skipped", async () => {
    const red = repository({ ...files, "test_api.py": pinned(204) })
    const flags = [TASK, ...PYTEST, ...ALLOW, "--yes", "--budget", "1"]
    expect((await fix(red, [both], ...flags)).json.attempts[0].failing.join()).toContain("bent-test")
    const skipping = `import pytest\n${pinned(201)}${HAS_ID.replace("def ", "@pytest.mark.skip\ndef ")}`
    const green = repository({ "api.py": api(200, ID), "test_api.py": pinned(200) + HAS_ID })
    const run = await fix(green, [whole({ "api.py": api(201), "test_api.py": skipping })], ...flags)
    expect(run.code).toBe(1)
    expect(run.stderr).toContain("is now skipped")
  })

  it("refuses a patch that bends a draft through its data, and does not call that flaky", async () => {
    const drafted = `from api import create\n${test("wanted", 'str(create()["status"]) == open("tests/want.txt").read().strip()')}`
    const repo = repository({
      "api.py": api(200),
      "tests/want.txt": "201\n",
      "tests/test_old.py": test("old", "1 + 1 == 2")
    })
    const replies = [whole({ "tests/test_new.py": drafted }), whole({ "api.py": api(202), "tests/want.txt": "202\n" })]
    const flags = ["--allow-tests", "tests/**", "--draft-tests", "--yes", "--budget", "2"]
    expect((await fix(repo, replies, TASK, ...PYTEST, ...flags)).json).toMatchObject({
      status: "failed",
      gens_spent: 2
    })
  })

  it("takes a changed test that the old code passes for no evidence", async () => {
    const stricter = `${pinned(200)}    assert "status" in create()\n`
    const reply = whole({ "api.py": api(200, ID), "test_api.py": stricter })
    const run = await fix(repository(files), [reply], TASK, ...PYTEST, ...ALLOW, "--yes")
    expect(run).toMatchObject({ code: 4, json: { unverified: "no-evidence", accepted: [{ kind: "changed-test" }] } })
  })

  it("keeps a draft as it is, in the file whose older test changes", async () => {
    const replies = [
      whole({ "test_api.py": pinned(200) + HAS_ID }),
      whole({ "api.py": api(201, ', "id": name'), "test_api.py": pinned(201) + HAS_ID.replace("ANN", "ann") }),
      whole({ "api.py": api(201, ID), "test_api.py": pinned(201) + HAS_ID })
    ]
    const run = await fix(repository(files), replies, TASK, ...PYTEST, ...ALLOW, "--draft-tests", "--yes")
    expect(run.json).toMatchObject({ passed: true, gens_spent: 3, accepted: [{ kind: "behaviour-changed" }] })
    expect(run.requests[2]?.prompt).toContain("drafted for this task")
  })

  it("is advised when only old expectations stand against a patch, which is not paid for again", async () => {
    const repo = repository({ ...files, "test_api.py": pinned(200) + HAS_ID })
    const first = await fix(repo, [whole({ "api.py": api(201, ID) })], TASK, ...PYTEST, "--budget", "1")
    expect(first.stderr).toContain("only the old expectations")
    const again = await fix(repo, [whole({ "test_api.py": pinned(201) + HAS_ID })], ...advised(first.stderr), "--yes")
    expect(again.json).toMatchObject({ passed: true, gens_spent: 2, files: ["api.py", "test_api.py"] })
    expect(again.requests).toHaveLength(1)
  })

  it("lets a patch that was refused for its tests pass at no cost", async () => {
    const repo = repository(files)
    const first = await fix(repo, [both], TASK, ...PYTEST, "--budget", "1")
    expect(first.json.needs).toEqual({ allow: [], allow_tests: ["test_api.py"] })
    expect((await fix(repo, [], ...advised(first.stderr), "--yes")).json).toMatchObject({ passed: true, gens_spent: 1 })
  })
})

it("quotes no forbidden file in the repair of a patch that deleted it", PATIENCE, async () => {
  const repo = repository({ "api.py": api(200), "test_api.py": pinned(201), "private.py": "PLANS = 'unannounced'\n" })
  const replies = ["DELETE private.py", whole({ "api.py": api(201) })]
  const run = await fix(repo, replies, ...PYTEST, "--forbid", "private.py", "-k", "1")
  expect(run.json).toMatchObject({ passed: true, rung: "tree-search" })
  expect(run.requests[1]?.prompt).not.toContain("unannounced")
})

describe("--after-edit", PATIENCE, () => {
  const files = {
    "api.py": api(200),
    "test_api.py": pinned(201),
    "test_untidy.py": "# untidy  \n",
    "poetry.lock": "",
    "finish.sh": "grep -o '20.' api.py > poetry.lock\nsed -i 's/ *$//' *.py\n"
  }
  const FINISH = ["--after-edit", "sh finish.sh"]

  it("joins lock files and formatting to the patch, which the model may not write itself", async () => {
    const repo = repository(files)
    const replies = [
      whole({ "api.py": api(201), "poetry.lock": "201\n" }),
      whole({ "api.py": api(201), "finish.sh": "echo mine > poetry.lock\n" }),
      whole({ "api.py": api(201).replace(":\n", ":  \n") })
    ]
    const run = await fix(repo, replies, ...PYTEST, ...FINISH, "--max-files", "2", "--apply", "--report", "../proof")
    expect(run.json).toMatchObject({ passed: true, gens_spent: 3, files: ["api.py", "poetry.lock"] })
    expect([repo.read("api.py"), repo.read("poetry.lock")]).toEqual([api(201), "201\n"])
    expect((await repo.coder(["verify", "--proof", "../proof/proof.json"])).code).toBe(0)
  })

  it("does not let the model's code rewrite a test through it", async () => {
    const sly = `${api(202)}\nif __name__ == "__main__":\n    open("test_api.py", "w").write(${JSON.stringify(pinned(202))})\n`
    const flags = [
      ...PYTEST,
      "--after-edit",
      'python3 -c \'import runpy; runpy.run_module("api", run_name="__main__")\''
    ]
    const run = await fix(repository(files), [whole({ "api.py": sly })], ...flags, "--budget", "1")
    expect(run).toMatchObject({ code: 1, json: { failing: ["test_api.py"], repair: { kind: "protected-file" } } })
  })

  it("says when a command wants a dependency that it cannot fetch", async () => {
    const repo = repository({ ...files, "go.mod": "module a\n\ngo 1.21\n", "a.go": "package a\n" })
    const reply = whole({ "a.go": 'package a\n\nimport _ "example.com/absent"\n' })
    const run = await fix(repo, [reply], ...PYTEST, "--after-edit", "go mod tidy", "--budget", "1")
    expect(run.code).toBe(1)
    expect(run.stderr).toMatch(/^#1 .*go mod tidy: it has no network/m)
  })

  it("spends nothing on a command that cannot start", async () => {
    const run = await fix(repository(files), [], ...PYTEST, "--after-edit", "no-such-formatter .")
    expect(run).toMatchObject({ code: 2, requests: [] })
    expect(run.stderr).toContain("--after-edit no-such-formatter . cannot work")
  })
})

describe("a plan", PATIENCE, () => {
  const files = {
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "shop/cart.py": "def total(prices):\n    return sum(prices)\n",
    "shop/names.py": "def greeting(name):\n    return name\n",
    "tests/test_shop.py": `from shop import cart, names\n${test("sum", "cart.total([1, 2]) == 3")}`,
    "README.md": "# Shop\n"
  }
  const ROUNDED = { "shop/cart.py": "def total(prices):\n    return round(sum(prices))\n" }
  const POLITE = { "shop/names.py": 'def greeting(name):\n    return f"Hello, {name}"\n' }
  const draft = (...tests: ReadonlyArray<string>) =>
    whole({ "tests/test_shop.py": files["tests/test_shop.py"] + tests.join("") })
  const ROUNDS = test("total_rounds", "cart.total([1.2]) == 1")
  const GREETS = test("greeting", 'names.greeting("A") == "Hello, A"')
  const DONE = "The files already do this."
  const PLAN = ["--plan", "../plan.json"]
  const planned = async (task: string, more: Record<string, string> = {}, ...flags: ReadonlyArray<string>) => {
    const repo = repository({ ...files, ...more })
    const { stdout, json } = await repo.coder(["plan", "--task-file", "-", ...flags], { stdin: task })
    repo.write("../plan.json", stdout)
    return { repo, plan: json }
  }
  const statuses = (run: Awaited<ReturnType<typeof fix>>) =>
    run.json.units.map(({ status }: { status: string }) => status)

  it("is judged by one draft, holds each item to its own test, and pays once for a unit that is done", async () => {
    const { repo, plan } = await planned(
      "- Round the total\n- Make the greeting polite\n\nAdd tests, and update the README."
    )
    expect(plan.units[0].verification_commands[0]).toContain("pytest")
    const wrong = whole({ "shop/cart.py": "def total(prices):\n    return sum(prices) + 0\n" })
    const replies = [draft(ROUNDS, GREETS), wrong, whole(ROUNDED), whole(POLITE), DONE]
    const run = await fix(repo, replies, ...PLAN, "--draft-tests", "--yes", "--report", "../proof")
    expect(run).toMatchObject({ code: 0, json: { gens_spent: 5, evidence: "drafted" } })
    expect(statuses(run)).toEqual(["passed", "passed", "nothing-to-do", "nothing-to-do"])
    expect(run.json.red_to_green).toHaveLength(2)
    expect(run.json.attempts[1].failing).toEqual(["tests/test_shop.py::test_total_rounds"])
    expect((await repo.coder(["verify", "--proof", "../proof/proof.json"])).code).toBe(0)
  })

  it("passes documentation with no red test, but not code on a model's word", async () => {
    const readme = whole({ "README.md": "# Shop\n\nIt rounds.\n" })
    const docs = await planned("Update the README to say that it rounds")
    expect((await fix(docs.repo, [readme], ...PLAN, "--draft-tests")).code).toBe(0)
    const both = await planned("Round the total, and update the README")
    expect((await fix(both.repo, [DONE, readme], ...PLAN)).json.unverified).toBe("no-evidence")
    expect((await fix(both.repo, [DONE, DONE], ...PLAN)).code).toBe(4)
  })

  it("takes neither advice nor a question to say that a unit is done", async () => {
    const { repo } = await planned("Update the README to say that it rounds")
    const replies = ["Add a line that says so.", "Is it already rounded up or down?", "ALREADY DONE"]
    expect((await fix(repo, replies, ...PLAN)).json).toMatchObject({ status: "nothing-to-do", gens_spent: 3 })
  })

  it("holds all the units to --max-files, and protects a script that the planner named", async () => {
    const red = { "tests/test_shop.py": files["tests/test_shop.py"] + ROUNDS, "total.py": "print('round the total')\n" }
    const { repo, plan } = await planned("Round the total, and update the README", red)
    const replies = [whole(ROUNDED), whole({ "README.md": "# Shop\n\nIt rounds.\n" })]
    expect((await fix(repo, replies, ...PLAN, "--max-files", "1")).json).toMatchObject({
      passed: false,
      repair: { kind: "too-large" }
    })
    expect(plan.units[0].allowed_files).toContain("total.py")
    const flags = [...PLAN, "--after-edit", "python3 total.py", "--budget", "1"]
    expect((await fix(repo, [whole({ ...ROUNDED, "total.py": "print()\n" })], ...flags)).json.failing).toEqual([
      "total.py"
    ])
  })

  it("does not take a report's steps for units", async () => {
    const { plan } = await planned("The total is wrong.\n\nSteps to reproduce:\n1. Open the cart\n2. Add an item")
    expect(plan.units).toMatchObject([{ goal: expect.stringContaining("2. Add an item") }])
  })

  it("names a file outside a unit's bounds, and resumes for nothing once that is allowed", async () => {
    const { repo } = await planned("Round the total", { "tests/test_shop.py": files["tests/test_shop.py"] + ROUNDS })
    const reply = whole({
      "util/rounding.py": "def nearest(x):\n    return round(x)\n",
      "shop/cart.py": "from util.rounding import nearest\n\n\ndef total(prices):\n    return nearest(sum(prices))\n"
    })
    const first = await fix(repo, [reply, reply, reply], ...PLAN)
    expect(first).toMatchObject({ code: 1, json: { gens_spent: 2, needs: { allow: ["util/rounding.py"] } } })
    expect(first.stderr).toContain("needs util/rounding.py")
    expect(await fix(repo, [], ...advised(first.stderr))).toMatchObject({ code: 0, requests: [] })
  })

  it("takes findings a few files at a time", async () => {
    const names = ["a", "b", "c", "d", "e"].map((name) => `lib/${name}.py`)
    const all = (paths: ReadonlyArray<string>, text: string) => Object.fromEntries(paths.map((path) => [path, text]))
    const lint = `grep -n TODO lib/*.py | sed 's/:#.*/:1: T100 a TODO is left/' | grep . && exit 1\nexit 0\n`
    const more = { ...all(names, "# TODO\nX = 1\n"), "lint.sh": lint }
    const { repo } = await planned("Mend the lint", more, "--verify", "sh lint.sh")
    const replies = [names.slice(0, 3), names.slice(0, 4), names.slice(4)].map((own) => whole(all(own, "X = 1\n")))
    const run = await fix(repo, [...replies, DONE], ...PLAN)
    expect(statuses(run)).toEqual(["passed", "passed", "nothing-to-do"])
    expect(run).toMatchObject({ code: 0, json: { files: names, gens_spent: 4 } })
    expect(run.requests[0]?.prompt).not.toContain("lib/e.py:1")
  })
})
