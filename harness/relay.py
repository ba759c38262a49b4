"""A TCP relay on loopback that counts, delays, throttles, stalls and cuts what passes through it."""

import contextlib
import math
import queue
import socket
import threading
import time
from collections.abc import Callable

# Patterns by which a watcher knows a request.
COMMIT = rb"(?i)(?<!on )(?<!auto)commit\b"
BULK_LOAD = rb"(?i)from stdin|load data"

_PIECE_BYTES = 1 << 17
_PIECES_IN_FLIGHT = 64


def _sleep_until(moment: float) -> None:
    if (seconds := moment - time.monotonic()) > 0:
        time.sleep(seconds)


def _in_background(work: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


class Wire:
    """One direction of the link, which all connections share."""

    def __init__(self) -> None:
        self.traffic = 0
        self.bits_per_second = math.inf
        self._free_at = 0.0
        self._lock = threading.Lock()

    def book(self, size: int) -> float:
        """When the last of these bytes will have left."""
        with self._lock:
            self.traffic += size
            self._free_at = max(self._free_at, time.monotonic()) + 8 * size / self.bits_per_second
            return self._free_at


class Link:
    """One client's connection."""

    def __init__(self, client: socket.socket, server: socket.socket) -> None:
        self.client, self.server = client, server
        self.cut_at_reply = False  # The server gets the next request, but its answer is lost with the connection.
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def cut(self) -> None:
        for end in (self.client, self.server):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


class Relay:
    """Listens on `port` for the length of a `with` block, and forwards to a port of 127.0.0.1."""

    def __init__(self, target: int, host: str = "127.0.0.1") -> None:
        self.target, self.round_trip = target, 0.0
        self.up, self.down = Wire(), Wire()
        # Sees each piece that a client sends, which waits until it returns. Called from many threads.
        self.on_request: Callable[[Link, bytes], None] = lambda link, piece: None
        self._listener = socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        self.port: int = self._listener.getsockname()[1]
        self._links: set[Link] = set()
        self._flowing = threading.Event()
        self._flowing.set()

    def __enter__(self) -> "Relay":
        _in_background(self._accept)
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()
        self.resume()

    @property
    def traffic(self) -> int:
        """The bytes that it has carried, both ways."""
        return self.up.traffic + self.down.traffic

    def slow_to(self, round_trip: float = 0, bits_per_second: float = math.inf) -> None:
        """Sets the seconds that it adds to a round trip, and the bandwidth of each direction."""
        self.round_trip = round_trip
        self.up.bits_per_second = self.down.bits_per_second = bits_per_second

    def cut(self) -> None:
        """Breaks the open connections. New ones work."""
        for link in self._links.copy():
            link.cut()

    def stall(self) -> None:
        """Holds back all bytes, of new connections too, until `resume`."""
        self._flowing.clear()

    def resume(self) -> None:
        self._flowing.set()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                _in_background(self._serve, self._listener.accept()[0])

    def _serve(self, client: socket.socket) -> None:
        time.sleep(self.round_trip)  # The handshake of TCP.
        with client, contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.target)) as server:
            link = Link(client, server)
            self._links.add(link)
            _in_background(self._pump, link, client, server, self.up)
            self._pump(link, server, client, self.down)
            self._links.remove(link)

    def _pump(self, link: Link, origin: socket.socket, target: socket.socket, wire: Wire) -> None:
        """Carries one direction until it ends, and then cuts the link."""
        in_flight: queue.Queue[tuple[float, bytes]] = queue.Queue(_PIECES_IN_FLIGHT)
        delivery = threading.Thread(target=self._deliver, args=(link, in_flight, target), daemon=True)
        delivery.start()
        with contextlib.suppress(OSError):
            while piece := origin.recv(_PIECE_BYTES):
                if origin is link.client:
                    self.on_request(link, piece)
                elif link.cut_at_reply:
                    break
                departure = wire.book(len(piece))
                in_flight.put((departure + self.round_trip / 2, piece))
                _sleep_until(departure - self.round_trip / 2)  # Keeps the wire busy and its queue short.
        in_flight.put((0, b""))
        delivery.join()
        link.cut()

    def _deliver(self, link: Link, in_flight: "queue.Queue[tuple[float, bytes]]", target: socket.socket) -> None:
        while True:
            arrival, piece = in_flight.get()
            _sleep_until(arrival)
            self._flowing.wait()
            if not piece:
                return
            try:
                target.sendall(piece)
            except OSError:
                link.cut()
