import * as Syntax from "../../Syntax.js";
import { grammar } from "./grammar.cjs";
export const syntax = Syntax.make({ parser: grammar, literals: ["StringLiteral", "TextBlock", "CharacterLiteral"] });
