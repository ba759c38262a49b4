"""The reports of a program that was built with sanitizers."""

from pathlib import Path

_HERE = Path(__file__).resolve().parent


class Reports:
    """They go to files, since an exit status says nothing of a run that is killed or is meant to fail."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def environment(self) -> dict[str, str]:
        log = f"log_path={self._folder}/report"
        return {"ASAN_OPTIONS": f"{log}:handle_abort=1:detect_stack_use_after_return=1"
                                ":fast_unwind_on_malloc=0:malloc_context_size=12",
                "LSAN_OPTIONS": f"print_suppressions=0:suppressions={_HERE}/leaks.supp",
                "UBSAN_OPTIONS": f"{log}:print_stacktrace=1",
                "TSAN_OPTIONS": f"{log}:handle_abort=1:atexit_sleep_ms=0:suppressions={_HERE}/races.supp"}

    def assert_none(self) -> None:
        """Each report fails one call."""
        texts = []
        for path in self._folder.iterdir():
            texts.append(path.read_text(errors="replace"))
            path.unlink()
        assert not texts, "a sanitizer reported:\n" + "\n".join(texts)
