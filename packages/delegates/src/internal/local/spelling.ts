/**
 * Turns tokens into exactly the text that they spell. For many byte-level vocabularies llama.cpp tidies the result as
 * prose, so that `return ' '.join(x)` becomes `return''.join(x)`, and no setting stops that.
 */
import type { Vocabulary } from "./llama.js"

const BYTES = Array.from({ length: 256 }, (_, byte) => byte)
const isVisible = (byte: number): boolean => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173)
/** Such a vocabulary writes a visible byte as itself, and the others, in order, as the characters from U+0100 on. */
const INVISIBLE = BYTES.filter((byte) => !isVisible(byte))

const bytesOf = (piece: string): Buffer =>
  Buffer.from(Array.from(piece, (letter) => INVISIBLE[letter.charCodeAt(0) - 256] ?? letter.charCodeAt(0)))

/** Changes how `vocabulary` decodes, wherever node-llama-cpp does so. */
export const spellExactly = (vocabulary: Vocabulary): void => {
  const { model, tokens: pieces } = vocabulary.fileInfo.metadata.tokenizer.ggml
  if (model !== "gpt2") return
  const { detokenize: tidying, tokenizer } = vocabulary
  const detokenize: Vocabulary["detokenize"] = (tokens, special) =>
    Buffer.concat(
      tokens.map((token) =>
        vocabulary.getTokenAttributes(token).normal
          ? bytesOf(pieces[token] ?? "")
          : Buffer.from(tidying([token], special))
      )
    ).toString()
  vocabulary.detokenize = detokenize
  // The tokenizer is a frozen function.
  vocabulary.tokenizer = Object.assign(tokenizer.bind(undefined), tokenizer, { detokenize })
}
