"""The results folder. A stamp records what each step wrote, and from what.

Files appear whole or not at all. Only a file that a stamp lists, with its content unchanged, is
ever deleted; any other file in the way is moved to `_earlier`.
"""

import fcntl
import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import IO, Any

from contrastkit.errors import InputError
from contrastkit.pipeline.hashing import hash_bytes, hash_file

STATE, EARLIER = ".contrastkit", "_earlier"
ROOT = ""
"""The owner of the files that belong to no one analysis."""
SUMMARY = "summary"
EDITABLE = (".docx", ".xlsx")
"""Files that users may edit in place."""


@dataclass
class Stamp:
    fingerprint: str
    files: dict[str, str] = field(default_factory=dict)
    """Hashes, by path from the owner's folder."""
    facts: dict[str, Any] = field(default_factory=dict)
    retry: bool = False
    """Whether the step fell short for a reason that may be gone next time."""


class Shelf(dict[Path, str]):
    """Files that were set aside, with the hashes that they had when written."""

    def discard(self) -> None:
        for path, written in self.items():
            if hash_file(path) == written:
                path.unlink()
                _prune(path.parent, next(p for p in path.parents if p.name == EARLIER))


def _prune(folder: Path, stop: Path) -> None:
    with suppress(OSError):
        while folder != stop:
            folder.rmdir()
            folder = folder.parent


@dataclass
class Store:
    output: Path

    @property
    def state(self) -> Path:
        return self.output / STATE

    @property
    def plan_file(self) -> Path:
        return self.state / "plan.json"

    def private(self, owner: str, name: str) -> Path:
        return self.state / "analyses" / owner / name if owner else self.state / name

    def owners(self) -> list[str]:
        return sorted(path.parent.name for path in self.state.glob("analyses/*/fit.json"))

    def write_private(self, path: Path, content: bytes) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._stage(content).replace(path)

    def _stage(self, content: bytes) -> Path:
        (self.state / "tmp").mkdir(exist_ok=True)
        path = self.state / "tmp" / os.urandom(12).hex()
        try:
            path.write_bytes(content)
        except OSError:
            path.unlink(missing_ok=True)
            raise
        return path

    def stamp(self, owner: str, step: str) -> Stamp | None:
        try:
            stamp = Stamp(**json.loads(self.private(owner, f"{step}.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return None
        inside = all(
            ".." not in name.split("/") and not name.startswith("/") for name in stamp.files
        )
        return stamp if inside else None

    def is_current(self, owner: str, step: str, fingerprint: str) -> bool:
        stamp, folder = self.stamp(owner, step), self.output / owner
        if stamp is None or stamp.retry or stamp.fingerprint != fingerprint:
            return False
        return all(
            (folder / name).is_file()
            if name.endswith(EDITABLE)
            else hash_file(folder / name) == written
            for name, written in stamp.files.items()
        )

    def adopt(self) -> None:
        """In a folder that came without its stamps, the manifest says which files are ours."""
        path = self.output / "manifest.json"
        if self.owners() or not path.is_file():
            return
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            manifest = json.loads(path.read_bytes())
            top = {"index.html": manifest["index_sha256"], path.name: hash_file(path)}
            for name, record in manifest["analyses"].items():
                if Path(name).name == name and not name.startswith("."):
                    self._write_stamp(name, "fit", Stamp("", dict(record.get("files", {}))))
            if self.stamp(ROOT, SUMMARY) is None:
                self._write_stamp(ROOT, SUMMARY, Stamp("", top))

    def publish(
        self, owner: str, step: str, stamp: Stamp, files: Iterable[tuple[str, bytes]]
    ) -> None:
        staged, folder = {}, self.output / owner
        for name, content in files:
            staged[name], stamp.files[name] = self._stage(content), hash_bytes(content)
        in_the_way = [
            n
            for n in staged
            if os.path.lexists(folder / n) and hash_file(folder / n) != stamp.files[n]
        ]
        self._shelve(owner, dict.fromkeys(in_the_way, ""))
        # Stamped first as unfinished, so that a killed run leaves no file of unknown origin.
        self._write_stamp(owner, step, Stamp("", stamp.files))
        for name, path in staged.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.replace(folder / name)
        self._write_stamp(owner, step, stamp)

    def _write_stamp(self, owner: str, step: str, stamp: Stamp) -> None:
        self.write_private(self.private(owner, f"{step}.json"), json.dumps(asdict(stamp)).encode())

    def set_aside(self, owner: str, steps: Iterable[str]) -> Shelf:
        """Takes these steps' files out of the results, so that none looks current."""
        stamps = {step: stamp for step in steps if (stamp := self.stamp(owner, step))}
        shelf = self._shelve(
            owner, {name: h for stamp in stamps.values() for name, h in stamp.files.items()}
        )
        for step in stamps:
            self.private(owner, f"{step}.json").unlink(missing_ok=True)
        return shelf

    def withdraw_summary(self) -> None:
        """Safe to call from several jobs at once."""
        if stamp := self.stamp(ROOT, SUMMARY):
            for name, written in stamp.files.items():
                if hash_file(self.output / name) == written:
                    (self.output / name).unlink(missing_ok=True)
            self.private(ROOT, f"{SUMMARY}.json").unlink(missing_ok=True)

    def _shelve(self, owner: str, files: dict[str, str]) -> Shelf:
        shelf, folder = Shelf(), self.output / owner
        present = {
            name: written for name, written in files.items() if os.path.lexists(folder / name)
        }
        if not present:
            return shelf
        for number in count(1):
            place = self.output / EARLIER / f"{owner or 'top'}.{number}"
            with suppress(FileExistsError):
                place.mkdir(parents=True)
                break
        for name, written in present.items():
            (place / name).parent.mkdir(parents=True, exist_ok=True)
            shelf[(folder / name).replace(place / name)] = written
            if "/" in name:
                _prune((folder / name).parent, folder)
        return shelf

    def tidy(self) -> None:
        """For when no job is running."""
        shutil.rmtree(self.state / "tmp", ignore_errors=True)
        for folder in (
            self.output / EARLIER,
            *(self.output / p.name for p in self.state.glob("analyses/*")),
        ):
            _prune(folder, self.output)

    def lock(self) -> IO[bytes]:
        """Held until the file is closed or the process ends, so a killed run leaves no lock."""
        self.state.mkdir(parents=True, exist_ok=True)
        run = (self.state / "run.lock").open("ab")
        with (self.state / "jobs.lock").open("ab") as jobs:
            if _try_lock(run, fcntl.LOCK_EX) and _try_lock(jobs, fcntl.LOCK_EX):
                return run
        run.close()
        raise InputError(
            f"Another run is writing to {self.output}. Wait for it to end, or choose another "
            "folder with --output."
        )

    def lock_for_job(self) -> IO[bytes]:
        """Keeps a new run out while a job that outlived its own run is still writing."""
        jobs = (self.state / "jobs.lock").open("a+b")
        _try_lock(jobs, fcntl.LOCK_SH)
        return jobs


def _try_lock(file: IO[bytes], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except OSError as error:
        # Some cluster file systems have no locks at all, which must not stop a run.
        return not isinstance(error, BlockingIOError)
    return True


def cannot_write(output: Path, error: OSError) -> str:
    if isinstance(error, NotADirectoryError | FileExistsError):
        return (
            f"Cannot write to {output}: a file stands where a folder must go "
            f"({error.filename}). Move it."
        )
    return (
        f"Cannot write to {output}: {error.strerror or error}. Mend that, or choose another folder "
        "with --output, and run again."
    )


def closing_words(store: Store, facts: dict[str, Any]) -> str:
    page = Path(os.path.normpath(store.output / facts["page"]))
    kept = [f"Files that are no longer part of the results are in {store.output / EARLIER}."]
    return "\n".join(
        [*facts["lines"], *kept * (store.output / EARLIER).is_dir(), f"Report: {page}"]
    )
