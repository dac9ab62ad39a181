"""Forks confined children from a running, single-threaded Python process.

    jail.prepare(policy)                        # once, optional: makes every later spawn cheaper
    child = jail.spawn(policy, main, keep=[w])  # main() runs in the child; its result is the exit code
    select.select([child, r], [], [])           # a child is readable once it has ended
    child.kill()                                # optional
    ending = child.wait()                       # none of its processes is left

Between the caller and the child stands a supervisor process. It enforces the limits on the whole tree, and kills it
when the child ends, when told to, and when the caller dies, even by SIGKILL.
"""

from .child import Child, Ending, JailError, prepare, spawn
from .policy import Policy

__all__ = ["Child", "Ending", "JailError", "Policy", "prepare", "spawn"]
