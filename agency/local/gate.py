"""Puts a password before a server that has none: `gate PORT INNER_PORT COMMAND...`.

The server runs in a network of its own where Linux allows that, so the gate is its only way in.
"""

import asyncio
import ctypes
import fcntl
import hmac
import os
import re
import signal
import socket
import struct
import sys
from contextlib import closing, suppress

HOST = "127.0.0.1"
PASSWORD_VARIABLE = "GATE_PASSWORD"
REFUSAL = b"HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1


def enter_own_network() -> None:
    flags = CLONE_NEWNET if os.geteuid() == 0 else CLONE_NEWUSER | CLONE_NEWNET
    if ctypes.CDLL(None).unshare(flags):
        raise PermissionError
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def can_enter_own_network() -> bool:
    """Tried in a child, because there is no way back from half a success."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    try:
        enter_own_network()
        os._exit(0)
    finally:
        os._exit(1)


async def relay(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with closing(sink), suppress(OSError):
        while data := await source.read(2**16):
            sink.write(data)
            await sink.drain()


async def guard(listener: socket.socket, inner_port: int, command: list[str]) -> None:
    password = os.environ.pop(PASSWORD_VARIABLE).encode()

    async def admit(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, asyncio.LimitOverrunError):
            head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 10)
            given = re.search(rb"(?i)\r\nauthorization: bearer (\S+)", head)
            if not (given and hmac.compare_digest(given[1], password)):
                writer.write(REFUSAL)
                return
            from_server, to_server = await asyncio.open_connection(HOST, inner_port)
            to_server.write(head)
            await asyncio.gather(relay(reader, to_server), relay(from_server, writer))

    server = await asyncio.create_subprocess_exec(*command)
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, server.terminate)
    while server.returncode is None:
        with suppress(OSError), socket.create_connection((HOST, inner_port)):
            await asyncio.start_server(admit, sock=listener)
            break
        await asyncio.sleep(0.02)
    await server.wait()


def main(port: str, inner_port: str, *command: str) -> None:
    listener = socket.create_server((HOST, int(port)))  # It stays in the machine's network.
    if can_enter_own_network():
        enter_own_network()
    else:
        print(f"No private network is allowed here, so {HOST}:{inner_port} has no password.")
    asyncio.run(guard(listener, int(inner_port), list(command)))


if __name__ == "__main__":
    main(*sys.argv[1:])
