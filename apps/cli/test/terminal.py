"""Runs a shell command on a pseudo-terminal, and types each answer once its prompt has appeared.

python3 terminal.py COMMAND [PROMPT ANSWER]...
"""

import os
import pty
import sys


def read(terminal: int) -> bytes:
    try:
        return os.read(terminal, 65536)
    except OSError:
        # Linux reports the end of a terminal as an error.
        return b""


def main(command: str, *dialogue: str) -> int:
    child, terminal = pty.fork()
    if child == 0:
        os.execvp("sh", ["sh", "-c", command])
    turns = list(zip(dialogue[::2], dialogue[1::2]))
    unanswered = b""
    while chunk := read(terminal):
        sys.stdout.buffer.write(chunk)
        unanswered += chunk
        if turns and turns[0][0].encode() in unanswered:
            os.write(terminal, turns.pop(0)[1].encode())
            unanswered = b""
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
