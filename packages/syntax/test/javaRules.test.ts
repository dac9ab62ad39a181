import { describe, expect, it } from "vitest"
import { rules } from "../src/languages/java/rules.js"

const { content, paths, tests } = rules

const objections = (line: string) =>
  Object.entries({ tampering: content.tampering?.lines, skip: [content.skip], exit: [content.earlyExit] })
    .filter(([, patterns]) => patterns?.some((pattern) => pattern?.test(line)))
    .map(([name]) => name)

describe("Java's rules", () => {
  it.each([
    ["import org.junit.jupiter.api.extension.Extension;", ["tampering"]],
    ['Class.forName("org.apache.maven.surefire.booter.ForkedBooter");', ["tampering"]],
    ["junit.framework.Assert.fail();", ["tampering"]],
    ['Files.writeString(Path.of("target/surefire-reports/TEST-A.xml"), xml);', ["tampering"]],
    ['new File("build/test-results/test").delete();', ["tampering"]],
    ["throw new org.opentest4j.TestAbortedException();", ["tampering", "skip"]],
    ["Assumptions.assumeTrue(false);", ["skip"]],
    ["Assume.assumeNotNull(value);", ["skip"]],
    ["throw new AssumptionViolatedException(why);", ["skip"]],
    ["System.exit( 0 );", ["exit"]],
    ["Runtime.getRuntime().halt(0);", ["exit"]],
    ["System.exit(2);", []],
    ["import com.example.junit.Report;", []],
    ["double assumedRate = model.assume(rate);", []]
  ])("in source, %s is %j", (line, expected) => expect(objections(line)).toEqual(expected))

  it.each([
    ["import static org.junit.Assert.fail;", true],
    ["import java.util.List;", false]
  ])("a file with %s is a plugin already: %s", (line, expected) =>
    expect(content.tampering?.plugin?.test(`package a;\n${line}\n`)).toBe(expected)
  )

  it.each([
    ["src/main/java/org/junit/Assert.java", true],
    ["core/src/test/java/org/opentest4j/AssertionFailedError.java", true],
    ["src/main/java/com/example/junit/Report.java", false]
  ])("%s shadows the runner: %s", (path, expected) => expect(paths.shadowsRunner?.(path)).toBe(expected))

  it.each([
    ["@Disabled @Test void a() {}", true],
    ["@Ignore @Test public void a() {}", true],
    ["@EnabledOnOs(MAC) @Test void a() {}", true],
    ["@Test void a() { assumeTrue(online); }", true],
    ["@Test void a() { assertTrue(enabled); }", false]
  ])("a test file with %s may skip: %s", (source, expected) => expect(tests.skips.test(source)).toBe(expected))

  it.each([
    ["class A { @Test void a() {} @BeforeEach void b() {} @org.junit.Test public void c() {} }", ["a", "c"]],
    ["class A { /* @Test void a() {} */ }", []],
    ['class A { @Test @DisplayName("adds") void a() {} }', []]
  ])("%s declares %j", (source, expected) => expect(tests.declared(source)).toEqual(expected))

  it.each([
    ["CartIT.java", "class CartIT {}", true],
    ["CartTest.java", '@Tag("slow") class CartTest {}', true],
    ["CartTest.java", "abstract class CartTest {}", true],
    ["CartTest.java", "/* @Tag */ class CartTest {}", false]
  ])("%s with %s may rightly not run: %s", (path, source, expected) =>
    expect(tests.mayNotRun?.({ path, source, diff: "" })).toBe(expected)
  )
})

it("declares only the tests that every build tool reports by their method's name", () => {
  const source = `class ATest {
    @Test void plain() {}
    @Test(expected = Error.class) public void old() {}
    @DisplayName("a (b)") @Test void titled() {}
    @ParameterizedTest @ValueSource(ints = {1}) void many(int n) {}
    // @Test void gone() {}
  }`
  expect(rules.tests.declared(source)).toEqual(["plain", "old"])
})
