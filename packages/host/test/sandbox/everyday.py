"""What honest tests do with sockets and shared memory. It prints the name of each that works."""

from __future__ import annotations

import asyncio
import concurrent.futures
import errno
import http.client
import http.server
import multiprocessing
import os
import socket
import threading
from multiprocessing import shared_memory


def fixed_port(port: int) -> None:
    for _ in range(2):
        with socket.create_server(("", port)) as server, socket.create_connection(("localhost", port)) as client:
            accepted, peer = server.accept()
            assert server.getsockname() == ("0.0.0.0", port)
            assert client.getpeername() == accepted.getsockname() == ("127.0.0.1", port)
            assert client.getsockname() == peer
            try:
                socket.create_server(("127.0.0.1", port))
            except OSError as error:
                assert error.errno == errno.EADDRINUSE
            else:
                raise AssertionError("two listeners on one port")
        assert socket.socket().connect_ex(("127.0.0.1", port)) == errno.ECONNREFUSED


def both_families(port: int) -> None:
    with socket.create_server(("::", port), family=socket.AF_INET6, dualstack_ipv6=True):
        for host in ("127.0.0.1", "::1"):
            assert socket.create_connection((host, port)).getpeername()[:2] == (host, port)


def unbound(_: int) -> None:
    with socket.socket() as server:
        server.listen()
        socket.create_connection(server.getsockname()).close()


def unix(_: int) -> None:
    for name in ("relative", os.environ["TMPDIR"] + "/s", b"\0abstract"):
        with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as client:
            server.bind(name)
            server.listen()
            client.connect(name)
            assert server.getsockname() == client.getpeername() == name


def web(_: int) -> None:
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    client = http.client.HTTPConnection("localhost", server.server_port)
    client.request("GET", "/")
    assert client.getresponse().status == 200
    server.shutdown()


def streams(port: int) -> None:
    async def talk() -> None:
        async with await asyncio.start_server(lambda _, writer: writer.close(), "localhost", port):
            reader, writer = await asyncio.open_connection("localhost", port)
            assert await reader.read() == b""
            writer.close()

    asyncio.run(talk())


def pools(_: int) -> None:
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert pool.map(abs, [-1]) == [1]
    with concurrent.futures.ProcessPoolExecutor(1) as executor:
        assert executor.submit(abs, -2).result() == 2
    with multiprocessing.Manager() as manager:
        assert manager.list([3])[0] == 3


def memory(_: int) -> None:
    made = shared_memory.SharedMemory(create=True, size=8)
    found = shared_memory.SharedMemory(made.name)
    assert made.buf is not None and found.buf is not None
    made.buf[0] = 7
    assert found.buf[0] == 7
    made.unlink()


if __name__ == "__main__":
    for each in (fixed_port, both_families, unbound, unix, web, streams, pools, memory):
        each(int(os.environ["PORT"]))
        print(each.__name__)
