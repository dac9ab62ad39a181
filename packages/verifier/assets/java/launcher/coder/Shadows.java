package coder;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.TreeScanner;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A class in the tests' package hides any of the same name that they import with a star, or take from java.lang. */
final class Shadows {
  private Shadows() {}

  /** The full name of a class that the tests use and the solution hides, or null. */
  static String find(CompilationUnitTree solution, List<CompilationUnitTree> tests) {
    for (CompilationUnitTree test : tests) {
      if (!String.valueOf(test.getPackageName()).equals(String.valueOf(solution.getPackageName()))) continue;
      Set<String> used = usedNames(test);
      for (Tree declaration : solution.getTypeDecls()) {
        if (!(declaration instanceof ClassTree type)) continue;
        String name = type.getSimpleName().toString();
        for (String prefix : starred(test)) {
          if (isUsed(prefix + name, name, used)) return prefix + name;
        }
      }
    }
    return null;
  }

  private static List<String> starred(CompilationUnitTree test) {
    List<String> prefixes = new ArrayList<>(List.of("java.lang."));
    for (var one : test.getImports()) {
      String name = one.getQualifiedIdentifier().toString();
      if (name.endsWith("*")) prefixes.add(name.substring(0, name.length() - 1));
    }
    return prefixes;
  }

  /** A task may well ask for its own Record or Stack, so the JDK's class counts only if a static member is used. */
  private static boolean isUsed(String fullName, String name, Set<String> used) {
    try {
      Class<?> hidden = Class.forName(fullName, false, Shadows.class.getClassLoader());
      if (!fullName.startsWith("java.")) return used.contains(name);
      return Stream.<Member>concat(Stream.of(hidden.getMethods()), Stream.of(hidden.getFields()))
          .anyMatch(member -> Modifier.isStatic(member.getModifiers()) && used.contains(name + "." + member.getName()));
    } catch (ClassNotFoundException | NoClassDefFoundError absent) {
      return false;
    }
  }

  /** Every `name` and `name.member`. */
  private static Set<String> usedNames(CompilationUnitTree test) {
    Set<String> used = new HashSet<>();
    new TreeScanner<Void, Void>() {
      @Override
      public Void visitIdentifier(IdentifierTree node, Void unused) {
        used.add(node.getName().toString());
        return null;
      }

      @Override
      public Void visitMemberSelect(MemberSelectTree node, Void unused) {
        if (node.getExpression() instanceof IdentifierTree) used.add(node.toString());
        return super.visitMemberSelect(node, unused);
      }
    }.scan(test.getTypeDecls(), null);
    return used;
  }
}
