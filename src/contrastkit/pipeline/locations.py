"""Where the data are, said in a way that can be shared."""

import os
from pathlib import Path

LOCAL_NOTE = "data-location"
"""A private file beside an analysis's stamps that holds the full path."""


def shareable(target: Path, start: Path) -> str:
    """The way from `start` to a file; or its name alone, if the way shows whose machine it is."""
    target, start = target.resolve(), start.resolve()
    common = Path(os.path.commonpath([target, start]))
    home = Path(os.environ.get("HOME") or "/nonexistent")
    if (
        common == common.parent
        or common in home.parents
        or home.name in target.relative_to(common).parts
    ):
        return target.name
    return Path(os.path.relpath(target, start)).as_posix()
