package coder;

import java.util.StringJoiner;

/** Writes flat objects of strings, in ASCII so that no encoding matters. */
final class Json {
  private Json() {}

  /** Takes keys and values in turn. */
  static String object(String... pairs) {
    StringJoiner fields = new StringJoiner(",", "{", "}");
    for (int at = 0; at < pairs.length; at += 2) fields.add(quote(pairs[at]) + ":" + quote(pairs[at + 1]));
    return fields.toString();
  }

  private static String quote(String text) {
    StringBuilder quoted = new StringBuilder("\"");
    for (char unit : text.toCharArray()) {
      boolean isPlain = unit >= ' ' && unit <= '~' && unit != '"' && unit != '\\';
      if (isPlain) quoted.append(unit);
      else quoted.append("\\u").append(Integer.toHexString(0x10000 | unit), 1, 5);
    }
    return quoted.append('"').toString();
  }
}
