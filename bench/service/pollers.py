"""HTTP clients that each ask for one path ten times a second, on a connection of their own."""

import contextlib
import heapq
import re
import selectors
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass

_PERIOD_SECONDS = 0.1


@dataclass
class _Poller:
    connection: socket.socket
    asked_at: float = 0
    missing: int | None = None  # Bytes of the answer; None before its head has come.

    def receive(self, buffer: bytearray) -> bool:
        """Returns whether the answer is whole."""
        size = self.connection.recv_into(buffer)
        if self.missing is None:
            head = re.match(rb"HTTP/1.1 200 .*?Content-Length: (\d+).*?\r\n\r\n", bytes(buffer[:min(size, 1000)]), re.S)
            assert head, bytes(buffer[:min(size, 300)])
            self.missing = head.end() + int(head[1])
        self.missing -= size
        return self.missing == 0


def poll(port: int, path: str, clients: int, is_over: Callable[[], bool]) -> list[float]:
    """Returns the milliseconds from each request's first byte to its answer's last."""
    request, buffer = f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode(), bytearray(1 << 21)
    latencies = []
    with contextlib.ExitStack() as stack, selectors.DefaultSelector() as selector:
        pollers = [_Poller(stack.enter_context(socket.create_connection(("127.0.0.1", port)))) for _ in range(clients)]
        for number, poller in enumerate(pollers):
            selector.register(poller.connection, selectors.EVENT_READ, number)
        turns = [(time.perf_counter() + _PERIOD_SECONDS * number / clients, number) for number in range(clients)]
        while not is_over():
            while turns and turns[0][0] <= time.perf_counter():
                poller = pollers[heapq.heappop(turns)[1]]
                poller.asked_at, poller.missing = time.perf_counter(), None
                poller.connection.sendall(request)
            for key, _ in selector.select(turns[0][0] - time.perf_counter() if turns else _PERIOD_SECONDS):
                if (poller := pollers[key.data]).receive(buffer):
                    latencies.append(1000 * (time.perf_counter() - poller.asked_at))
                    heapq.heappush(turns, (poller.asked_at + _PERIOD_SECONDS, key.data))
    return latencies
