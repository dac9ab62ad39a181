import type { Installation } from "../installation.js"

export const installation: Installation = {
  programs: ["java", "mvn", "gradle"],
  prefixes: ["JAVA_HOME"],
  markers: { "lib/jvm.cfg": ["conf", "jmods", "release"], "bin/m2.conf": ["boot", "conf"] },
  libraries: /^gradle-.*\.jar$/
}
