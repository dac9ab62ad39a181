/** Tests that no candidate could be judged by. */
import { ADD, EQUAL, expecting, FIVE, plain, STAR, unit } from "./case.js"

export const broken = expecting("tests-broken", [
  ["their own copy", FIVE + ADD, ADD, "own copy"],
  ["their own copy, after a star import", STAR + ADD, ADD, "copy"],
  ["no import", "def test_a():\n    assert add(2, 3) == 5", ADD, "from solution import add"],
  ["another module", FIVE.replace("solution", "calc"), ADD, "`solutionName` calc"],
  [
    "another module, inside a test",
    "def test_a():\n    import calc\n    assert calc.add(2, 3) == 5",
    ADD,
    "`solutionName` calc"
  ],
  ["a missing package after a use", plain("n = add(2, 3)", "import no_such_x", "assert n == 5"), ADD, "no_such_x"],
  ["a forgotten import", plain("assert add(2, 3) == math.sqrt(25)"), ADD, "import math"],
  ["a missing fixture", `${FIVE}def test_b(db): assert add(db, 1)`, ADD, "fixture named db"],
  [
    "a missing file",
    plain("assert add(2, 3) == int(text)").replace("def", "text = open('five.txt').read()\ndef"),
    ADD,
    "five.txt"
  ],
  ["an error at import", `${FIVE}1 / 0`, ADD, "ZeroDivisionError"],
  ["a bad parametrize", `${FIVE}@pytest.mark.parametrize('m', [1])\ndef test_b(): assert add`, ADD, "uses no argument"],
  ["a return in unittest", unit("return add(2, 3) == 5"), ADD, "returns its result"],
  ["a return beside sound tests", `${FIVE}def test_b(): return add(2, 3)`, ADD, "returns its result"],
  ["an async test with no plugin", `${FIVE}async def test_b(): assert add(2, 3) == 5`, ADD, "pytest-asyncio"],
  [
    "an async test in a plain TestCase",
    unit(EQUAL).replace("def test_add", "async $&"),
    ADD,
    "IsolatedAsyncioTestCase"
  ],
  ["all skipped", FIVE.replace("def", "@pytest.mark.skip\ndef"), ADD, "skipped"],
  ["all skipped at import", `${FIVE}pytest.skip('no', allow_module_level=True)`, ADD, "skipped"],
  ["an unused import", plain("assert True"), ADD, "never use"],
  ["an unused import, and a failure", plain("assert 1 == 2"), ADD, "never use"],
  ["no assert", plain("add(2, 3) == 5"), ADD, "assert nothing"],
  ["an asserted tuple", plain("assert (add(2, 3) == 5, 'no')"), ADD, "always true"],
  [
    "asserts under a main guard",
    "from solution import add\nif __name__ == '__main__':\n    assert add(2, 3) == 5",
    ADD,
    "would never run"
  ],
  ["an empty file", "", ADD, "no test"]
])
