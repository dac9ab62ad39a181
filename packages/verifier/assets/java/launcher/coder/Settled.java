package coder;

import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.extension.DynamicTestInvocationContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.platform.engine.UniqueId;

/** The tests that an earlier process has settled. Those that JUnit makes as it goes can only be left out as it goes. */
public final class Settled implements InvocationInterceptor {
  private static final String SEPARATOR = " > ";

  static List<String> ids = List.of();

  /** Such as `StackTest > WhenEmpty > pops` or `StackTest > holds(int) > #2`. Empty for an engine. */
  static String idOf(UniqueId unique) {
    return unique.getSegments().stream()
        .skip(1)
        .map(segment -> segment.getValue().replaceAll("\\b(\\w+\\.)+|\\(\\)$", ""))
        .collect(Collectors.joining(SEPARATOR));
  }

  static boolean has(UniqueId unique) {
    String id = idOf(unique) + SEPARATOR;
    return ids.stream().anyMatch(settled -> id.startsWith(settled + SEPARATOR));
  }

  @Override
  public void interceptTestTemplateMethod(
      Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
      throws Throwable {
    runUnlessSettled(invocation, context);
  }

  @Override
  public void interceptDynamicTest(
      Invocation<Void> invocation, DynamicTestInvocationContext call, ExtensionContext context) throws Throwable {
    runUnlessSettled(invocation, context);
  }

  private static void runUnlessSettled(Invocation<Void> invocation, ExtensionContext context) throws Throwable {
    if (has(UniqueId.parse(context.getUniqueId()))) invocation.skip();
    else invocation.proceed();
  }
}
