import * as Syntax from "../../Syntax.js"
export declare const syntax: Syntax.Syntax
