import { expect, it } from "vitest"
import { imports, specifiers } from "../src/JavaScript.js"

it.each([
  ['import a from "a"\nimport "b"\nexport * from "c"\nexport { d } from \'d\'', ["a", "b", "c", "d"]],
  ['const a = require("a"), b = await import(/* lazy */ "b"), c = require(`c`)', ["a", "b", "c"]],
  ['import a = require("a")\nimport b from "b" with { type: "json" }', ["a", "b"]],
  ['// import "a"\nconst b = "require(\'b\')", c = Array.from("c"), d = require(`${d}`)', []],
  ['const slashes = /\\/*$/\nrequire("a")\n/* end */', ["a"]],
  ['import a from "a"\nconst b = <p>text</p>\nconst c = require("c")', ["a", "c"]]
])("finds the imports of %j", (source, expected) => {
  expect(specifiers(source)).toEqual(expected)
})

it.each([
  ['import a, { b, c as d, /* e, */ type F, default as g, } from "m"', { names: ["b", "c", "F", "default"] }],
  ['import * as all from "m"', { namespace: "all", names: [], isTypeOnly: false }],
  ['import type { A } from "m"', { isTypeOnly: true, names: ["A"] }],
  ['import type from "m"', { isTypeOnly: false }]
])("reads what %j takes", (source, expected) => {
  expect(imports(source)).toMatchObject([expected])
})
