// Babel, as jest runs it. Code with decorators first goes through TypeScript, which knows both kinds.
const { readFileSync } = require("node:fs")
const path = require("node:path")
const events = require("./events.cjs")
const jestPart = require("./jest-part.cjs")

const IMPORT_META =
  '({ url: require("node:url").pathToFileURL(__filename).href, filename: __filename, dirname: __dirname })'

/** After the module's own `require` and `__dirname`, if it declares them, have been renamed. */
const importMeta = ({ template }) => ({
  post: (file) =>
    file.path.traverse({
      MetaProperty: (found) => {
        if (found.node.meta.name === "import") found.replaceWith(template.expression.ast(IMPORT_META))
      }
    })
})

const toCommonJs = [
  require.resolve("@babel/plugin-transform-dynamic-import"),
  require.resolve("@babel/plugin-transform-modules-commonjs"),
  importMeta
]

const withoutDecorators = (source, fileName) => {
  if (!events.decorators) return source
  const { compilerOptions } = JSON.parse(readFileSync(path.join(events.directory, "tsconfig.json"), "utf8"))
  const options = { ...compilerOptions, module: "preserve", inlineSourceMap: true }
  const { outputText, diagnostics } = require("typescript").transpileModule(source, {
    fileName,
    compilerOptions: options,
    reportDiagnostics: true
  })
  // TypeScript writes output even for broken syntax, which Babel reports with its place.
  return diagnostics.some(({ file }) => file !== undefined) ? source : outputText
}

const babel = require(jestPart("babel-jest")).createTransformer({
  babelrc: false,
  configFile: false,
  plugins: events.awaits ? [] : toCommonJs,
  presets: [[require.resolve("@babel/preset-typescript"), { allowDeclareFields: true }]]
})

exports.process = (source, file, options) => babel.process(withoutDecorators(source, file), file, options)
