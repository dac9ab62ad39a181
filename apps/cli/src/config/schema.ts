/** The shape of `coder.yaml`. Keys may be added, but never renamed or removed. */
import { STRATEGIES } from "@coder/jobs/Constants"
import { Amount, count, expecting, Flag, oneOf, Text, Word, Words } from "@coder/jobs/Values"
import * as Schema from "effect/Schema"

const Isolation = oneOf("namespaces", "landlock", "seatbelt", "process")

const some = <Fields extends Schema.Struct.Fields>(fields: Fields) => Schema.partial(Schema.Struct(fields))

const CODER = {
  delegate: Text,
  budget: count(1),
  max_tokens: count(1),
  max_cost_usd: Amount,
  max_seconds: Amount,
  strategy: oneOf(...STRATEGIES),
  k: count(1),
  tree_depth: count(0),
  concurrency: count(1),
  test_timeout: Amount,
  per_test_timeout: Amount,
  strict: Flag,
  solution_name: Text,
  fusion_delegate: Schema.Union(Text, Schema.Array(Text)).annotations(
    expecting("a delegate's name, or a list of names")
  ),
  fusion_k: count(0)
}

const Command = Schema.Union(Schema.String, Schema.NonEmptyArray(Word)).annotations(
  expecting("a command, as a string or a list of words")
)

const Commands = Schema.Array(Command).annotations(expecting("a list of commands, each a string or a list of words"))

const Port = Schema.Int.pipe(Schema.between(1, 65535)).annotations(expecting("a port, from 1 to 65535"))

/** Our sections. A delegate is decoded only when it is used. */
export const Config = some({
  delegates: Schema.Array(Schema.Record({ key: Schema.String, value: Schema.Unknown })).annotations(
    expecting("a list of delegates, each starting with `- name:`")
  ),
  coder: some(CODER),
  verify: some({
    commands: Commands,
    setup: Commands,
    services: Schema.Array(Schema.Struct({ command: Command, port: Port })).annotations(
      expecting("a list of services, each with a `command` and a `port`")
    ),
    reset: Commands,
    timeout: Amount
  }),
  sandbox: some({
    network: Flag,
    ports: Schema.Array(Port).annotations(expecting("a list of ports")),
    writable: Words,
    readable: Words,
    env: Words,
    memory_mb: count(1),
    max_processes: count(1),
    max_file_mb: count(1),
    max_output_kb: count(1),
    require: Isolation,
    isolation: Isolation
  })
})
export type Config = typeof Config.Type
