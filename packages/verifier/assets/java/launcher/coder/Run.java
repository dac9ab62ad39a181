package coder;

import java.io.File;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs compiled tests. Arguments: a file of the mark and then the settled ids, their class path, the solution's file,
 * whether the tests make assumptions, then the test classes.
 */
public final class Run {
  /** The name of the loader of the tests and the solution, by which their stack frames are known. */
  static final String LOADER = "tests";

  public static void main(String[] args) throws Exception {
    List<String> settings = Files.readAllLines(Path.of(args[0]));
    Files.delete(Path.of(args[0]));
    Settled.ids = List.copyOf(settings.subList(1, settings.size()));
    Events events = new Events(settings.get(0), args[2], Boolean.parseBoolean(args[3]));

    // It asks its parent first, so nothing that it holds can stand in for a class of JUnit's.
    List<URL> path = new ArrayList<>();
    for (String entry : args[1].split(File.pathSeparator)) path.add(Path.of(entry).toUri().toURL());
    ClassLoader loader = new URLClassLoader(LOADER, path.toArray(URL[]::new), Run.class.getClassLoader());
    Thread.currentThread().setContextClassLoader(loader);

    PostDiscoveryFilter unsettled = test -> FilterResult.includedIf(!Settled.has(test.getUniqueId()));
    var request = LauncherDiscoveryRequestBuilder.request()
        .filters(unsettled)
        .configurationParameter("junit.jupiter.extensions.autodetection.enabled", "true");
    for (String name : List.of(args).subList(4, args.length)) select(request, Class.forName(name, false, loader));
    var launcher = LauncherFactory.create();
    var plan = launcher.discover(request.build());

    events.emit("type", "ready");
    launcher.execute(plan, events);
    events.emit("type", "done");
    // Threads and shutdown hooks that the solution left behind must not hold the process.
    Runtime.getRuntime().halt(0);
  }

  /** JUnit finds inner classes by itself, but not static ones. */
  private static void select(LauncherDiscoveryRequestBuilder request, Class<?> type) {
    request.selectors(DiscoverySelectors.selectClass(type));
    for (Class<?> member : type.getDeclaredClasses()) {
      if (Modifier.isStatic(member.getModifiers())) select(request, member);
    }
  }
}
