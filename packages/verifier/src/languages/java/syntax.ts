import * as Syntax from "../syntax.js"
import { grammar } from "./grammar.cjs"

export const syntax = Syntax.make({ parser: grammar, literals: ["StringLiteral", "TextBlock", "CharacterLiteral"] })
