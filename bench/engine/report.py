"""Holds each case against its targets, as a row of a Markdown table."""

from bench.engine.cases import Beats, Case, Near, Target, Under
from bench.engine.runner import Runner
from bench.engine.timing import Cost, Failure

_TITLES = ("Case", "Seconds", "Against", "Targets", "CPU s", "Servers' CPU s", "Peak MB", "Wire MB")


def _row(*cells: str) -> str:
    return "| " + " | ".join(cells + ("",) * (len(_TITLES) - len(cells))) + " |"


def _verdict(text: str, is_met: bool) -> str:
    return text if is_met else f"**missed: {text}**"


def _time(result: Cost | Failure) -> str:
    return f"{result.seconds:.3g} s" if isinstance(result, Cost) else "failed"


def heading(suite: str) -> str:
    return f"\n### {suite}\n\n{_row(*_TITLES)}\n{_row(*['---'] * len(_TITLES))}"


class Line:
    """One case, which it runs with whatever its targets need."""

    def __init__(self, runner: Runner, case: Case, targets: list[Target]) -> None:
        self._runner, self._case = runner, case
        self._rivals: dict[str, str] = {}
        self._verdicts: list[str] = []
        self.result = runner.dbsync(case)
        if isinstance(self.result, Failure):
            return
        for target in targets:
            if isinstance(target, Beats):
                self._beats(target, self.result)
            elif isinstance(target, Near):
                self._near(target, self.result)
            else:
                self._under(target, self.result)

    def __str__(self) -> str:
        cost = self.result
        if isinstance(cost, Failure):
            return _row(str(self._case), "**failed**")
        return _row(str(self._case), f"{cost.seconds:.3g}", ", ".join(map(" ".join, self._rivals.items())),
                    "; ".join(self._verdicts), f"{cost.cpu_seconds:.2f}", f"{cost.server_cpu_seconds:.2f}",
                    f"{cost.peak_bytes / 1e6:.0f}", f"{cost.wire_bytes / 1e6:.2f}")

    def _beats(self, target: Beats, cost: Cost) -> None:
        results = {peer.name: self._runner.peer(peer, self._case) for peer in target.peers}
        self._rivals.update({name: _time(result) for name, result in results.items()})
        if times := [(result.seconds, name) for name, result in results.items() if isinstance(result, Cost)]:
            seconds, name = min(times)
            ratio = seconds / cost.seconds
            self._verdicts.append(
                _verdict(f"{ratio:.2f}× the speed of {name} (≥ {target.factor:.2g})", ratio >= target.factor))

    def _near(self, target: Near, cost: Cost) -> None:
        other = self._runner.dbsync(target.other)
        self._rivals[target.name] = _time(other)
        if isinstance(other, Cost):
            ratio = cost.peak_bytes / other.peak_bytes if target.memory else cost.seconds / other.seconds
            text = f"{ratio:.2f}× the {'memory' if target.memory else 'time'} (≤ {target.factor:g})"
            self._verdicts.append(_verdict(text, ratio <= target.factor))

    def _under(self, target: Under, cost: Cost) -> None:
        figure = target.figure(cost, self._runner.table_bytes[self._case])
        if figure >= target.limit or not target.is_quiet:
            text = f"{target.name} {figure:.3g}{target.unit} (< {target.limit:g})"
            self._verdicts.append(_verdict(text, figure < target.limit))
