/** What a Java file declares and imports. */
import { captures } from "@coder/host/Text";
import { children, sourceOf } from "../../Syntax.js";
import { syntax } from "./syntax.js";
const TYPE = /\b(?:class|interface|enum|record)\s+([\p{L}_$][\p{L}\d_$]*)/u;
/** Empty for the default package. */
export const packageOf = (code) => /^\s*package\s+([\w.]+)\s*;/m.exec(code)?.[1] ?? "";
/** Such as `java.util.List`, `java.util.*` and `java.lang.Math.abs`. */
export const importsOf = (code) => captures(code, /\bimport\s+(?:static\s+)?([\w.]+\*?)\s*;/g);
export const qualified = (packageName, name) => (packageName ? `${packageName}.${name}` : name);
export const outline = (source) => {
    const code = syntax.masked(source);
    const types = children(syntax.parse(source)).flatMap((node) => {
        const match = node.name.endsWith("Declaration") ? TYPE.exec(sourceOf(code, node)) : null;
        return match?.[1] ? [{ name: match[1], isPublic: /\bpublic\b/.test(match.input.slice(0, match.index)) }] : [];
    });
    return {
        code,
        packageName: packageOf(code),
        topLevel: types.map(({ name }) => name),
        publicType: types.find(({ isPublic }) => isPublic)?.name,
        declared: captures(code, new RegExp(TYPE, "gu"))
    };
};
