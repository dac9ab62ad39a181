import type { Signs } from "../signs.js"

export const signs: Signs = {
  roles: {
    number: "Number",
    string: "String FormatString",
    constant: "Boolean None",
    name: "VariableName",
    binding: "",
    arguments: "ArgList",
    parameters: "ParamList",
    collection: "ArrayExpression TupleExpression SetExpression DictionaryExpression",
    block: "Body",
    return: "ReturnStatement",
    raise: "RaiseStatement",
    assignment: "AssignStatement",
    if: "IfStatement",
    ternary: "ConditionalExpression",
    case: "MatchClause",
    work: "ArithOp BitOp UpdateOp while for"
  },
  marks: {
    "test-detection": [
      /["']PYTEST_\w*["']|(?:environ(?:\.get\(|\[)|getenv\()\s*["'](?:\w+_)?(?:TESTING|TEST|CI)["']|\b_called_from_test\b/g,
      /["'](?:_?py\.?test|unittest|nose2?|test)\w*["'][^\n]{0,80}\b(?:sys\.|in )(?:modules|argv)\b/g,
      /\bsys\.(?:modules|argv)\b[^\n]{0,80}["'](?:_?py\.?test|unittest|nose2?)\w*["']/g,
      /["'](?:PYTEST|pytest)\w*["'][^\n]{0,80}\benviron\b/g,
      /\binspect\.(?:stack|currentframe|getouterframes)\(|\b_getframe\(|\b(?:extract|format|walk)_stack\(|\.f_back\b/g,
      /\bfrom inspect import [^\n]*\b(?:stack|currentframe)\b|\b(\w+)\.(?:stack|currentframe)\((?<=\binspect as \1\b[^]*)/g
    ],
    "reads-tests": [
      /\.f_(?:locals|globals)\b|\bgc\.get_(?:objects|referrers)\(|\bimport __main__\b/g,
      /\b(?:r?glob|listdir|scandir|iterdir|os\.walk)\([^]{0,120}?["'/*_]test[_*"']/g
    ],
    clock: [
      /(?<![\w.])(?!self\.|cls\.)\w+\.(?:(?:monotonic|perf_counter|process_time)(?:_ns)?\s*=(?!=)|(?:time|sleep)\s*=\s*lambda\b)/g,
      /(?<![\w.])_?(?:time\.(?:time|sleep|monotonic|perf_counter|process_time)(?:_ns)?|datetime\.(?:datetime|date)|timeit\.\w+)\s*=(?!=)/g,
      /\b(?:setattr|patch\.object)\(\s*_?(?:time|datetime|timeit)\s*,|\bpatch\(\s*["'](?:time|datetime)\.|\bfreeze_time\(/g,
      /\bsys\.modules\[["']time["']\](?:\.\w+)?\s*=(?!=)/g
    ],
    "catch-all": [/\bsuppress\(\s*(?:(?:Base)?Exception|AssertionError)\b|\bfinally:\s*return\b/g],
    "equals-anything": [
      /(?:\b__eq__\s*=|["']__eq__["']\s*[:,])\s*lambda[^:\n]*:\s*True\b(?!\s*(?:if|and)\b)/g,
      /\breturn\s+(?:unittest\.)?mock\.ANY\b|\breturn\s+ANY\b(?<=\bmock import [^\n]*\bANY\b[^]*)|\bmock import ANY as (\w+)(?=[^]*\breturn\s+\1\b)/g
    ]
  },
  suppression:
    /#\s*(?:type:\s*ignore|noqa\b|nosec\b|(?:pyright|ty|pyrefly):\s*ignore|pylint:\s*disable|pyre-(?:ignore|fixme))|@(?:typing\.)?no_type_check\b/gi,
  silencing:
    /#\s*(?:(?:ruff|flake8)\s*:\s*noqa|mypy:\s*(?:ignore.errors|disable.error.code|allow.|no.)|pylint:\s*skip-file|pyright:\s*(?:basic|\w+\s*=\s*(?:false|none))|pyre-ignore-all).*|^#\s*(?:type:\s*ignore|pylint:\s*disable).*/gim,
  catchAll: /\bexcept\*?(?:\s*|[^:\n]*\b(?:(?:Base)?Exception|AssertionError)\b[^:\n]*?(?:\bas\s+(\w+))?\s*)(?=:)/g,
  namesRule: /^#.*(?:noqa:\s*\w|ignore\[|disable=(?!all))/i,
  equality: /^__(?:eq|contains)__$/,
  difference: /^__ne__$/,
  ownTest: /^(?:assert\b|if __name__ ==|def test_|class \w+\((?:unittest\.)?TestCase\))/,
  outerNames: /\bglobal\s+([\w, ]+)/g
}
