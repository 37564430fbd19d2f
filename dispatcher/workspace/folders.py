"""Copying, measuring and deleting folders, without ever following a link."""

import contextlib
import os
import shutil
import stat
from pathlib import Path

import psutil


def duplicate(source: Path, target: Path) -> None:
    """Give a file, a link or a folder a second place. On one file system, no bytes are copied."""
    mode = source.lstat().st_mode
    target.parent.mkdir(parents=True, exist_ok=True)
    if stat.S_ISDIR(mode):
        target.mkdir(exist_ok=True)
        for name in os.listdir(source):
            duplicate(source / name, target / name)
    elif stat.S_ISLNK(mode):
        target.symlink_to(os.readlink(source))
    elif stat.S_ISREG(mode):
        try:
            os.link(source, target)
        except OSError:
            shutil.copy2(source, target)


def mount_inside(folder: Path) -> str | None:
    """Return a place in the folder where a file system is mounted. Deleting the folder would empty it."""
    mounts = (partition.mountpoint for partition in psutil.disk_partitions(all=True))
    return next((mount for mount in mounts if Path(mount).is_relative_to(folder)), None)


def size_of(folder: Path) -> int:
    total = 0
    for parent, _, files in os.walk(folder):
        for name in files:
            with contextlib.suppress(OSError):
                total += os.lstat(os.path.join(parent, name)).st_size
    return total


def delete(folder: Path) -> bool:
    """Delete a folder, read-only parts included. Return whether it is gone."""
    shutil.rmtree(folder, ignore_errors=True)
    if os.path.lexists(folder):
        _make_writable(folder)
        shutil.rmtree(folder, ignore_errors=True)
    return not os.path.lexists(folder)


def _make_writable(folder: Path) -> None:
    with contextlib.suppress(OSError):
        if stat.S_ISDIR(folder.lstat().st_mode):
            folder.chmod(stat.S_IRWXU)
            for name in os.listdir(folder):
                _make_writable(folder / name)
