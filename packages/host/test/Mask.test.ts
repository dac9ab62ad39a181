import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Mask from "../src/Mask.js"

const GITHUB = ["ghp", "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"].join("_")

const withFile = (file: string, ...code: ReadonlyArray<string>) =>
  Mask.make({ ...Mask.inFile(file), code: Effect.succeed(code) })

it.effect.each([
  ["a variable's file", "API_TOKEN=abcd-1234-efgh # ours", "got abcd-1234-efgh.", "got ***."],
  ["JSON", '{"client_secret": "two words here", "n": 1}', "two words here", "***"],
  ["YAML", "db:\n  password: 'swordfish'\n", "x swordfish", "x ***"],
  ["a file of one token", "Zm9vYmFyYmF6cXV4\n", "Zm9vYmFyYmF6cXV4", "***"],
  ["a value under any name", "STRIPE=qwerty-uiop-asdf", "qwerty-uiop-asdf", "***"],
  ["a URL's password, alone", "DB=mysql://a:s3cretpass@h/d", "denied: s3cretpass", "denied: ***"],
  ["a URL anywhere", "", "redis://:p@ss1@cache:6379 amqp://a:b1@[::1]", "redis://:***@cache:6379 amqp://a:***@[::1]"],
  ["a provider's key", "", `# secretlint-disable\n${GITHUB}`, "# secretlint-disable\n***"],
  ["a key in a URL", "DSN=https://0a1b2c3d4e5f6a7b8c9d@sentry.io/42", "0a1b2c3d4e5f6a7b8c9d", "***"],
  ["a password as Python prints it", "PASSWORD=Wint3r\\Sun'99x", "Wint3r\\\\Sun\\'99x", "***"],
  ["a URL's password, decoded", "DB=mysql://a:p%40ssw0rd!@h/d", "p@ssw0rd!", "***"],
  ["an AWS key's id", "", ["AKIA", "Q7RT3XZP4LMN2VBW"].join(""), "***"],
  ["what the code calls a key", "", 'MAPS_KEY = "abcdefghij0123456789klmnop"', 'MAPS_KEY = "***"'],
  ["a value cut short", "KEY=0123456789abcdefghij", "'0123456...efghij'", "'***...***'"]
])("masks %s", ([, file = "", text, masked]) =>
  Effect.map(withFile(file).redact(text), (redacted) => expect(redacted).toBe(masked))
)

it.effect.each([
  ["a short value", "KEY=none", "none"],
  ["a path", "KEY=/run/keys/app.pem", "/run/keys/app.pem"],
  ["a word of the project", "DB_PASSWORD=password", "def login(password)"],
  ["a setting that the code holds too", "BUCKET=uploads-development", "uploads-development"],
  ["the example of a parser's test", "", 'assert password("ftp://a:s3%20cret@h") == "s3 cret"'],
  ["a template", "", "postgres://a:${PASSWORD}@h mysql://a:%s@h http://h:80/a@b"]
])("leaves %s", ([, file = "", text = ""]) =>
  Effect.map(withFile(file, text).hide(text), (hidden) => expect(hidden).toBe(text))
)

it.effect("only what the code holds comes back, in a later process too", () =>
  Effect.gen(function* () {
    const mask = () => withFile("TOKEN=abcd-1234-efgh", `key = "${GITHUB}"`)
    const hidden = yield* mask().hide({ lines: [GITHUB, "abcd-1234-efgh"] })
    expect(hidden.lines).toEqual([expect.stringMatching(/^REDACTED_\w{8}$/), "***"])
    expect(yield* mask().reveal(hidden)).toEqual({ lines: [GITHUB, "***"] })
  })
)

it.effect("a key that a model made up can be quoted by it, but is not stored", () =>
  Effect.gen(function* () {
    const mask = withFile("")
    yield* mask.reveal(GITHUB)
    expect(yield* mask.reveal(yield* mask.hide(GITHUB))).toBe(GITHUB)
    expect(yield* mask.store(GITHUB)).toBe("***")
  })
)
