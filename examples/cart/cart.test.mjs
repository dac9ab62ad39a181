import { equal } from "node:assert/strict"
import { test } from "node:test"
import { total } from "./cart.mjs"

await test("an empty cart costs nothing", () => equal(total([]), 0))
await test("the quantity counts", () => equal(total([{ price: 3, quantity: 2 }]), 6))
