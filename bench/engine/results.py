"""The finished measurements, kept in a file so that an interrupted benchmark goes on."""

import json
from dataclasses import asdict
from pathlib import Path

from bench.engine.cases import Case
from bench.engine.peers import Peer
from bench.engine.timing import Cost, Failure

Result = Cost | Failure


def name_of(case: Case, peer: Peer | None) -> str:
    return f"{peer.name}: {case.for_peer(peer)}" if peer else f"dbsync: {case}"


class Results:
    """Each is dbsync's on a case, or a peer's on its job for that case."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._entries = json.loads(file.read_text()) if file.exists() else {}

    def get(self, case: Case, peer: Peer | None = None) -> Result | None:
        entry = self._entries.get(name_of(case, peer))
        return None if entry is None else Failure(entry) if isinstance(entry, str) else Cost(**entry)

    def put(self, case: Case, peer: Peer | None, result: Result) -> None:
        self._entries[name_of(case, peer)] = asdict(result) if isinstance(result, Cost) else str(result)
        draft = self._file.with_suffix(".new")
        draft.write_text(json.dumps(self._entries, indent=1))
        draft.replace(self._file)

    def forget(self, case: Case, peer: Peer | None = None) -> None:
        self._entries.pop(name_of(case, peer), None)

    def fastest(self, case: Case, peers: tuple[Peer, ...]) -> tuple[Peer, Cost] | None:
        """None if all have failed, or none has run."""
        costs = [(peer, cost) for peer in peers if isinstance(cost := self.get(case, peer), Cost)]
        return min(costs, key=lambda pair: pair[1].seconds) if costs else None
