"""HTTP clients that each ask for one path ten times a second, on a connection of their own."""

import contextlib
import heapq
import re
import selectors
import socket
import struct
import time
from collections.abc import Callable
from dataclasses import dataclass

_PERIOD_SECONDS = 0.1
_SO_TIMESTAMPNS = 35  # Linux's; Python has no name for it.
_TIMESPEC = struct.Struct("ll")


@dataclass
class _Poller:
    connection: socket.socket
    asked_at: float = 0
    answered_at: float = 0  # By the kernel, so that this process's own wait for a core does not count.
    missing: int | None = None  # Bytes of the answer; None before its head has come.

    def receive(self, buffer: bytearray) -> bool:
        """Returns whether the answer is whole."""
        size, stamps, _, _ = self.connection.recvmsg_into([buffer], socket.CMSG_SPACE(_TIMESPEC.size))
        seconds, nanoseconds = _TIMESPEC.unpack(stamps[0][2]) if stamps else divmod(time.time_ns(), 10**9)
        self.answered_at = seconds + nanoseconds / 1e9
        if self.missing is None:
            head = re.match(rb"HTTP/1.1 200 .*?Content-Length: (\d+).*?\r\n\r\n", bytes(buffer[:min(size, 1000)]), re.S)
            assert head, bytes(buffer[:min(size, 300)])
            self.missing = head.end() + int(head[1])
        self.missing -= size
        return self.missing == 0


def poll(port: int, path: str, clients: int, is_over: Callable[[], bool]) -> list[float]:
    """Returns the milliseconds from each request's sending to the arrival of its answer's last byte."""
    request, buffer = f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode(), bytearray(1 << 21)
    latencies = []
    with contextlib.ExitStack() as stack, selectors.DefaultSelector() as selector:
        pollers = [_Poller(stack.enter_context(socket.create_connection(("127.0.0.1", port)))) for _ in range(clients)]
        for number, poller in enumerate(pollers):
            poller.connection.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
            selector.register(poller.connection, selectors.EVENT_READ, number)
        turns = [(time.time() + _PERIOD_SECONDS * number / clients, number) for number in range(clients)]
        while not is_over():
            while turns and turns[0][0] <= time.time():
                poller = pollers[heapq.heappop(turns)[1]]
                poller.asked_at, poller.missing = time.time(), None
                poller.connection.sendall(request)
            for key, _ in selector.select(turns[0][0] - time.time() if turns else _PERIOD_SECONDS):
                if (poller := pollers[key.data]).receive(buffer):
                    latencies.append(1000 * (poller.answered_at - poller.asked_at))
                    heapq.heappush(turns, (poller.asked_at + _PERIOD_SECONDS, key.data))
    return latencies
