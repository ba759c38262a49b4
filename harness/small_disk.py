"""A file system in memory that a test can fill."""

import contextlib
import ctypes
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

_CLONE_NEWNS = 0x20000


class SmallDisk:
    """Mounted on `folder` for the length of a `with` block, for this thread and what it starts from then on.

    Entering raises PermissionError in a process that may not mount.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __enter__(self) -> "SmallDisk":
        # In a namespace of its own, the mount goes with the process however that ends.
        if ctypes.CDLL(None, use_errno=True).unshare(_CLONE_NEWNS) != 0:
            raise OSError(ctypes.get_errno(), "cannot make a mount namespace")
        subprocess.run(["mount", "--make-rprivate", "/"], check=True)
        self.folder.mkdir(exist_ok=True)
        subprocess.run(["mount", "--no-mtab", "--types=tmpfs", "--options=mode=755", "small", self.folder], check=True)
        return self

    def __exit__(self, *_: object) -> None:
        subprocess.run(["umount", "--no-mtab", "--lazy", self.folder], check=True)

    @contextlib.contextmanager
    def full(self, but_bytes: int = 0) -> Iterator[None]:
        """Shrinks the disk to what it holds."""
        usage = os.statvfs(self.folder)
        size = usage.f_blocks * usage.f_frsize
        self._resize(max(size - usage.f_bfree * usage.f_frsize + but_bytes, 1))
        try:
            yield
        finally:
            self._resize(size)

    def _resize(self, size: int) -> None:
        subprocess.run(["mount", "--no-mtab", f"--options=remount,size={size}", self.folder], check=True)
