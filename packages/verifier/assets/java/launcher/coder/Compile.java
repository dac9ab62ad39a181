package coder;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.ToolProvider;

/**
 * Compiles a solution with its tests, and prints each problem as a line of JSON. Unlike javac, it says of what kind a
 * problem is. Arguments: the class path, the output folder, the solution, then the other sources.
 */
public final class Compile {
  private static final DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();

  public static void main(String[] args) throws IOException {
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    var files = compiler.getStandardFileManager(diagnostics, Locale.ROOT, StandardCharsets.UTF_8);
    var sources = files.getJavaFileObjectsFromStrings(List.of(args).subList(2, args.length));
    var options = List.of("-cp", args[0], "-d", args[1], "-proc:none", "-g", "-parameters", "-nowarn");
    JavacTask task = (JavacTask) compiler.getTask(null, files, diagnostics, options, null, sources);

    List<CompilationUnitTree> units = new ArrayList<>();
    task.parse().forEach(units::add);
    stopOnErrors("syntax");
    String shadowed = Shadows.find(units.get(0), units.subList(1, units.size()));
    if (shadowed != null) {
      System.out.println(Json.object("kind", "shadow", "source", "", "message", shadowed));
      System.exit(1);
    }
    task.generate();
    stopOnErrors("type");
  }

  private static void stopOnErrors(String phase) throws IOException {
    var errors = diagnostics.getDiagnostics().stream().filter(one -> one.getKind() == Diagnostic.Kind.ERROR).toList();
    for (var error : errors) {
      String kind = "compiler.err.doesnt.exist".equals(error.getCode()) ? "package" : phase;
      System.out.println(Json.object("kind", kind, "source", line(error), "message", error.toString()));
    }
    if (!errors.isEmpty()) System.exit(1);
  }

  private static String line(Diagnostic<? extends JavaFileObject> error) throws IOException {
    if (error.getSource() == null || error.getLineNumber() < 1) return "";
    String text = new String(Files.readAllBytes(Path.of(error.getSource().toUri())), StandardCharsets.UTF_8);
    return text.lines().skip(error.getLineNumber() - 1).findFirst().orElse("");
  }
}
