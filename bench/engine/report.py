"""Holds each case against its targets, and writes the table."""

from dataclasses import dataclass
from pathlib import Path

from bench.engine.cases import Beats, Case, Near, Target, Trial, Under
from bench.engine.results import Results
from bench.engine.timing import Cost

_BEGIN, _END = "<!-- table begins -->", "<!-- table ends -->"
_TITLES = ("Case", "Direction", "Rows", "Seconds", "MB", "Against", "Times as fast", "Other targets")
_MOST_MEGABYTES = 128
_WORST_SHOWN = 10


def _figure(number: float) -> str:
    return f"{number:.0f}" if number >= 100 else f"{number:#.3g}" if number >= 1 else f"{number:#.2g}"


def _marked(text: str, is_met: bool) -> str:
    return text if is_met else f"**{text}**"


def _count(rows: int) -> str:
    return f"{rows / 1e6:g}M" if rows >= 1e6 else f"{rows / 1e3:g}k" if rows >= 1000 else str(rows)


@dataclass(frozen=True)
class Score:
    """How dbsync did against a rival."""

    case: Case
    rival: str
    rival_cost: Cost
    speed: float  # The rival's time over dbsync's.
    goal: float
    is_peer: bool

    @property
    def is_met(self) -> bool:
        return self.speed >= self.goal

    @property
    def goal_text(self) -> str:
        return "" if self.goal in (0, 1) else f" (≥ {self.goal:.2g})"


class Report:
    def __init__(self, suites: dict[str, list[Trial]], results: Results, scale: float) -> None:
        self._suites, self._results, self._scale = suites, results, scale

    def scores(self) -> dict[str, list[Score]]:
        """Each suite's cases against their first rivals."""
        return {name: [score for trial in trials if (score := self._score(trial.case, trial.rival))]
                for name, trials in self._suites.items()}

    def write(self, page: Path) -> None:
        """Replaces what stands between the page's two markers."""
        before, _, rest = page.read_text().partition(_BEGIN)
        lines = [self._summary(), "", self._row(*_TITLES), self._row(*["---"] * len(_TITLES))]
        for name, trials in self._suites.items():
            lines += [self._row(f"*{name}*"), *map(self._line, trials)]
        page.write_text("\n".join((before + _BEGIN, "", *lines, "", _END + rest.partition(_END)[2])))

    def _summary(self) -> str:
        races = [score for scores in self.scores().values() for score in scores if score.is_peer]
        losses = sorted((score for score in races if score.speed < 1), key=lambda score: score.speed)
        lines = [f"dbsync is the faster in {len(races) - len(losses)} of the {len(races)} cases that have a peer or a"
                 " floor." + " Its worst losses:\n" * bool(losses)]
        lines += [f"{place}. {score.case.direction}, {score.case.title}: {_figure(score.speed)}× the speed of"
                  f" {score.rival}" for place, score in enumerate(losses[:_WORST_SHOWN], 1)]
        return "\n".join(lines)

    @staticmethod
    def _row(*cells: str) -> str:
        return "| " + " | ".join(cells + ("",) * (len(_TITLES) - len(cells))) + " |"

    def _line(self, trial: Trial) -> str:
        case, cost = trial.case, self._results.get(trial.case)
        head = (case.title, case.direction, _count(case.shape.times(self._scale).rows * case.shape.table_count))
        if not isinstance(cost, Cost):
            return self._row(*head, "not run" if cost is None else "**failed**")
        megabytes = cost.peak_bytes / 1e6
        rival = ("no time", "")
        if score := self._score(case, trial.rival):
            rival = (f"{score.rival} {'over ' * score.rival_cost.is_stopped}{_figure(score.rival_cost.seconds)}",
                     _marked(_figure(score.speed), score.is_met) + score.goal_text)
        return self._row(*head, _figure(cost.seconds), _marked(f"{megabytes:.0f}", megabytes < _MOST_MEGABYTES), *rival,
                         "; ".join(filter(None, (self._verdict(case, cost, target) for target in trial.others))))

    def _score(self, case: Case, target: Beats | Near) -> Score | None:
        cost = self._results.get(case)
        if not isinstance(cost, Cost):
            return None
        if isinstance(target, Beats):
            best = self._results.fastest(case, target.peers)
            return best and Score(case, best[0].name, best[1], best[1].seconds / cost.seconds, target.factor, True)
        other = self._results.get(target.other)
        if not isinstance(other, Cost):
            return None
        return Score(case, target.name, other, other.seconds / cost.seconds, 1 / target.factor, False)

    def _verdict(self, case: Case, cost: Cost, target: Target) -> str:
        if isinstance(target, Under):
            figure = target.figure(cost)
            return f"{target.name} {_marked(_figure(figure) + target.unit, figure < target.limit)} (< {target.limit:g})"
        if not (score := self._score(case, target)):
            return ""
        if isinstance(target, Beats):
            return f"{_marked(_figure(score.speed) + '×', score.is_met)} {score.rival}{score.goal_text}"
        ratio = cost.peak_bytes / score.rival_cost.peak_bytes if target.memory else 1 / score.speed
        return (f"{'memory' if target.memory else 'time'} {_marked(_figure(ratio) + '×', ratio <= target.factor)}"
                f" {target.name}'s (≤ {target.factor:g})")
