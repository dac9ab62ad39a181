package coder;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.stream.Stream;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/** Reports each test as it starts and ends, past any `System.out` that the tests or the solution put in place. */
final class Events implements TestExecutionListener {
  private static final int MESSAGE_KEPT = 20_000;
  private static final int FRAMES_KEPT = 8;
  private static final int CAUSES_KEPT = 4;

  private final PrintStream out = new PrintStream(new FileOutputStream(FileDescriptor.out));
  private final String mark;
  private final String solutionFile;
  private final boolean testsAssume;
  private TestPlan plan;

  Events(String mark, String solutionFile, boolean testsAssume) {
    this.mark = mark;
    this.solutionFile = solutionFile;
    this.testsAssume = testsAssume;
  }

  void emit(String... pairs) {
    out.print("\n" + mark + Json.object(pairs) + "\n");
    out.flush();
  }

  @Override
  public void testPlanExecutionStarted(TestPlan started) {
    plan = started;
  }

  @Override
  public void executionStarted(TestIdentifier test) {
    if (isNews(test) && test.getParentId().isPresent()) emit("type", "start", "id", idOf(test));
  }

  @Override
  public void executionSkipped(TestIdentifier test, String reason) {
    Stream.concat(Stream.of(test), plan.getDescendants(test).stream())
        .filter(one -> isNews(one) && plan.getChildren(one).isEmpty())
        .forEach(one -> end(one, "skipped", "error", ""));
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    if (!isNews(test)) return;
    Throwable thrown = result.getThrowable().orElse(null);
    switch (result.getStatus()) {
      case SUCCESSFUL -> {
        if (test.isTest()) end(test, "passed", "error", "");
        else emit("type", "leave", "id", idOf(test));
      }
      case ABORTED -> {
        if (isCallersSkip(thrown)) end(test, "skipped", "error", "");
        else end(test, "failed", "guard", "The solution skipped this test.\n" + describe(thrown));
      }
      case FAILED -> {
        String title = idOf(test).matches(".*#\\d+") ? test.getDisplayName() + "\n" : "";
        end(test, "failed", thrown instanceof AssertionError ? "assertion" : "error", title + describe(thrown));
      }
    }
  }

  private void end(TestIdentifier test, String status, String kind, String message) {
    String kept = message.substring(0, Math.min(message.length(), MESSAGE_KEPT));
    emit("type", "end", "id", idOf(test), "status", status, "kind", kind, "message", kept);
  }

  private static String idOf(TestIdentifier test) {
    return test.getParentId().isPresent() ? Settled.idOf(test.getUniqueIdObject()) : test.getDisplayName();
  }

  private static boolean isNews(TestIdentifier test) {
    return !Settled.has(test.getUniqueIdObject());
  }

  private boolean isCallersSkip(Throwable thrown) {
    List<StackTraceElement> frames = ownFrames(thrown);
    return testsAssume && !frames.isEmpty() && frames.stream().noneMatch(at -> solutionFile.equals(at.getFileName()));
  }

  private static List<StackTraceElement> ownFrames(Throwable thrown) {
    if (thrown == null) return List.of();
    return Stream.of(thrown.getStackTrace()).filter(at -> Run.LOADER.equals(at.getClassLoaderName())).toList();
  }

  /** JUnit swallows what a listener throws, so an exception whose own methods throw must not lose its failure. */
  private static String describe(Throwable thrown) {
    StringBuilder text = new StringBuilder();
    try {
      for (Throwable cause : Stream.iterate(thrown, one -> one != null, Throwable::getCause).limit(CAUSES_KEPT).toList()) {
        text.append(cause == thrown ? "" : "Caused by: ").append(cause).append('\n');
        ownFrames(cause).stream()
            .limit(FRAMES_KEPT)
            .forEach(at -> text.append("  at " + at.toString().replace(Run.LOADER + "//", "") + "\n"));
      }
    } catch (Throwable unprintable) {
      text.append(thrown.getClass().getName());
    }
    return text.toString();
  }
}
