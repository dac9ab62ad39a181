export const isComment = (node) => node.name.endsWith("Comment");
const errors = (node) => {
    let count = 0;
    node.cursor().iterate(({ type }) => void (count += Number(type.isError)));
    return count;
};
const blank = (text) => text.replace(/[^\r\n]/g, " ");
const rewrite = (source, texts, by) => texts.map((at, index) => source.slice(texts[index - 1]?.to ?? 0, at.from) + by(sourceOf(source, at), at)).join("") +
    source.slice(texts.at(-1)?.to ?? 0);
export const make = (options) => {
    const { parser, alternative, literals, interpolations = [], enclosure: [opening, closing] = ["", ""] } = options;
    const parse = (source) => {
        const text = (options.respell?.(source) ?? source).replaceAll("\uFEFF", " ");
        const first = parser().parse(text).topNode;
        if (alternative === undefined || !hasError(first))
            return first;
        const second = alternative().parse(text).topNode;
        return errors(second) < errors(first) ? second : first;
    };
    const textsOf = (source) => {
        const texts = [];
        const add = (from, to, isComment) => void texts.push({ from: from - opening.length, to: Math.min(to - opening.length, source.length), isComment });
        parse(opening + source + closing)
            .cursor()
            .iterate((node) => {
            if (isComment(node))
                add(node.from, node.to, true);
            if (!literals.includes(node.name))
                return !isComment(node);
            const code = children(node.node).filter(({ name }) => interpolations.includes(name));
            for (const [index, { from }] of [...code, { from: node.to }].entries())
                add(code[index - 1]?.to ?? node.from, from, false);
            return code.length > 0;
        });
        return texts.filter(({ from, to }) => from < to).toSorted((a, b) => a.from - b.from);
    };
    const masked = (source) => rewrite(source, textsOf(source), (text, { isComment }) => isComment || text.length < 2 ? blank(text) : blank(text).replace(/^ | $/g, '"'));
    const uncommented = (source) => rewrite(source, textsOf(source).filter(({ isComment }) => isComment), blank);
    const matches = (source, pattern) => {
        const found = [...source.matchAll(pattern)];
        if (found.length === 0)
            return found;
        const isText = new Uint8Array(source.length);
        // The quote that opens a literal counts as code.
        for (const { from, to, isComment } of textsOf(source))
            isText.fill(1, isComment || !/["'`]/.test(source.charAt(from)) ? from : from + 1, to);
        return found.filter(({ index }) => isText[index] !== 1);
    };
    const replace = (source, pattern, by) => matches(source, pattern).reduceRight((text, match) => text.slice(0, match.index) + by(match) + text.slice(match.index + match[0].length), source);
    return { parse, masked, uncommented, matches, replace };
};
export const children = (node) => {
    const found = [];
    for (let child = node.firstChild; child !== null; child = child.nextSibling)
        found.push(child);
    return found;
};
/** `node` and all beneath it, in source order. */
export const descendants = (node) => {
    const found = [];
    node.cursor().iterate((inner) => void found.push(inner.node));
    return found;
};
export const hasError = (node) => errors(node) > 0;
export const sourceOf = (source, node) => source.slice(node.from, node.to);
