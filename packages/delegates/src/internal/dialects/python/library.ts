/** The parts of Python's standard library that models use and forget to import. */

const words = (text: string): ReadonlyArray<string> => text.trim().split(/\s+/)

const MODULES = new Set(
  words(`abc argparse array ast asyncio base64 binascii bisect builtins calendar cmath codecs collections colorsys
    configparser contextlib contextvars copy csv ctypes dataclasses datetime decimal difflib enum errno fnmatch fractions
    functools gc glob graphlib gzip hashlib heapq hmac html inspect io ipaddress itertools json keyword locale logging
    math multiprocessing numbers operator os pathlib pickle platform pprint queue random re secrets shlex shutil signal
    socket sqlite3 statistics string struct subprocess sys tempfile textwrap threading time timeit tokenize traceback
    types typing unicodedata uuid warnings weakref zipfile zlib zoneinfo`)
)

const SUBMODULES = words("concurrent.futures urllib.parse collections.abc importlib.util xml.etree.ElementTree")

const MEMBERS: Record<string, string> = {
  typing: `Annotated Any AnyStr Awaitable Callable ClassVar Collection DefaultDict Deque Dict Final FrozenSet Generator
    Generic Hashable IO Iterable Iterator List Literal Mapping MutableMapping MutableSequence NamedTuple NewType NoReturn
    Optional Protocol Sequence Set TextIO Tuple Type TypedDict TypeVar Union cast overload`,
  collections: "ChainMap Counter OrderedDict UserDict UserList defaultdict deque namedtuple",
  itertools: `accumulate chain combinations combinations_with_replacement compress count cycle dropwhile filterfalse
    groupby islice pairwise permutations product repeat starmap takewhile tee zip_longest`,
  functools: "cache cached_property cmp_to_key lru_cache partial reduce singledispatch total_ordering wraps",
  math: `acos asin atan atan2 ceil comb copysign cos degrees exp fabs factorial floor fsum gcd hypot inf isclose isfinite
    isinf isnan isqrt lcm log log10 log2 pi prod radians sin sqrt tan trunc`,
  heapq: "heapify heappop heappush heappushpop heapreplace nlargest nsmallest",
  bisect: "bisect_left bisect_right insort insort_left insort_right",
  operator: "attrgetter itemgetter methodcaller mul xor",
  string: "ascii_letters ascii_lowercase ascii_uppercase punctuation",
  random: "choice choices randint randrange shuffle uniform",
  statistics: "mean median stdev",
  dataclasses: "asdict astuple dataclass field",
  enum: "Enum Flag IntEnum IntFlag auto",
  abc: "ABC ABCMeta abstractmethod",
  decimal: "Decimal InvalidOperation ROUND_DOWN ROUND_HALF_EVEN ROUND_HALF_UP ROUND_UP getcontext",
  fractions: "Fraction",
  datetime: "date timedelta timezone",
  copy: "deepcopy",
  contextlib: "contextmanager suppress",
  hashlib: "md5 sha1 sha256",
  io: "BytesIO StringIO",
  pathlib: "Path",
  queue: "PriorityQueue Queue",
  textwrap: "dedent",
  threading: "Lock RLock Thread"
}

const HOMES = new Map(Object.entries(MEMBERS).flatMap(([home, names]) => words(names).map((name) => [name, home])))

/** Modules whose main function or class has the module's own name. */
const NAMESAKES = new Set(words("array bisect copy datetime fnmatch glob pprint random time timeit"))
const DATETIME_CLASS = /(?<![\w.])datetime\.(?:now|utcnow|today|strptime|from\w+|combine)\b/

/** The import that gives `name` its meaning in `code`, if the standard library has one. */
export const importFor = (name: string, code: string): string | undefined => {
  const follows = (next: string) => new RegExp(`(?<![\\w.])${name}${next}`).test(code)
  const submodule = SUBMODULES.find((path) => path.startsWith(`${name}.`) && code.includes(`${path}.`))
  if (submodule !== undefined) return `import ${submodule}`
  if (NAMESAKES.has(name) && (follows("\\(") || (name === "datetime" && DATETIME_CLASS.test(code)))) {
    return `from ${name} import ${name}`
  }
  if (MODULES.has(name)) return follows("\\.") ? `import ${name}` : undefined
  const home = HOMES.get(name)
  return home === undefined ? undefined : `from ${home} import ${name}`
}
