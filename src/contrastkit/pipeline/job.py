"""One Snakemake job: a rule's steps for a batch of analyses, skipping those that are current."""

import argparse
import gc
import importlib
import io
import os
import sys
import traceback
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from contrastkit.errors import InputError, Problem
from contrastkit.parallel import parallel_map, use_one_blas_thread
from contrastkit.pipeline.hashing import hash_file
from contrastkit.pipeline.plan import FAULT, PROGRESS, RULES, STEPS, VERDICT, Plan
from contrastkit.pipeline.store import Stamp, Store, cannot_write

if TYPE_CHECKING:
    from contrastkit.pipeline.saved import Saved

_DONE = {
    "fit": "fitted and checked",
    "html": "HTML",
    "pdf": "PDF",
    "docx": "Word file",
    "xlsx": "workbook",
}
# Imported before the workers fork, so that each does not pay for them again.
_SHARED_IMPORTS = {
    "analyse": ("contrastkit.pipeline.fitting",),
    "render_html": ("contrastkit.report.html",),
    "render_pdf": ("contrastkit.report.html",),
    "render_office": (),
}
_MANY_OUTCOMES = 12
_LARGE_BYTES = 200_000_000


@dataclass
class Job:
    plan: Plan
    store: Store
    rule: str
    force: bool

    def __post_init__(self) -> None:
        self._hash = cache(lambda path: hash_file(Path(path)))

    def run(self, names: list[str], workers: int) -> None:
        names = [name for name in names if self._stale_steps(name)]
        if not names:
            return
        self.store.withdraw_summary()
        for module in _SHARED_IMPORTS[self.rule]:
            importlib.import_module(module)
        gc.freeze()
        gc.set_threshold(200_000, 20, 20)  # Results are many small objects without cycles.
        gc.enable()
        alone = [
            name
            for name in names
            if len(names) == 1 or self._is_large(name, len(names) >= 4 * workers)
        ]
        together = [name for name in names if name not in alone]
        if together and self.rule == "analyse":
            from contrastkit.pipeline.fitting import warm_up

            warm_up(together[0], self.plan.settings[together[0]])
        list(parallel_map(lambda name: self._run_steps(name, 1), together, workers))
        for name in alone:
            self._run_steps(name, workers)

    def _is_large(self, name: str, among_many: bool) -> bool:
        """Such an analysis gets all the workers, and the memory, to itself."""
        outcomes, path = (
            self.plan.settings[name]["analysis"]["outcomes"],
            Path(self.plan.data[name]),
        )
        many = len(outcomes) >= _MANY_OUTCOMES or (not among_many and "*" in "".join(outcomes))
        if self.rule == "analyse":
            return many or (path.is_file() and path.stat().st_size > _LARGE_BYTES)
        return many and self.rule == "render_html"

    def _fit_fingerprint(self, name: str) -> str:
        if self.rule == "analyse":
            return self.plan.fit_fingerprint(name, self._hash(self.plan.data[name]))
        stamp = self.store.stamp(name, "fit")
        return stamp.fingerprint if stamp else ""

    def _stale_steps(self, name: str) -> dict[str, str]:
        """With the fingerprint of each."""
        fit, store = self._fit_fingerprint(name), self.store
        steps = {
            step: self.plan.fingerprint(name, step, fit, store)
            for step in self.plan.steps(self.rule)
        }
        lost = "fit" in steps and not store.private(name, "result.pickle").exists()
        if self.force or lost or ("fit" in steps and not store.is_current(name, "fit", fit)):
            return steps
        return {
            step: fingerprint
            for step, fingerprint in steps.items()
            if not store.is_current(name, step, fingerprint)
        }

    def _run_steps(self, name: str, workers: int) -> None:
        saved = None
        for step, fingerprint in self._stale_steps(name).items():
            shelf, stamp = (
                self.store.set_aside(name, STEPS if step == "fit" else [step]),
                Stamp(fingerprint),
            )
            try:
                if step == "fit":
                    saved = self._fit(name, stamp, workers)
                else:
                    self._render(name, step, stamp, saved, workers)
            except OSError:
                raise
            except Exception as error:  # One analysis must not stop the others, whatever it is.
                self._record_failure(name, step, stamp, error)
            if stamp.files:
                shelf.discard()
                if step in _DONE:
                    print(f"{PROGRESS}{name}: {_DONE[step]}\n", end="", flush=True)  # One write.

    def _fit(self, name: str, stamp: Stamp, workers: int) -> "Saved":
        from contrastkit.pipeline import fitting, saved

        path = self.plan.data[name]
        stamp.facts["data_hash"] = self._hash(path)
        found = fitting.fit(name, self.plan.settings[name], Path(path), self._hash(path), workers)
        stamp.facts |= fitting.facts(found[0])
        saved.save(self.store, name, found)
        self.store.publish(name, "fit", stamp, fitting.table_files(found[0], workers))
        return found

    def _render(
        self, name: str, step: str, stamp: Stamp, found: "Saved | None", workers: int
    ) -> None:
        from contrastkit.pipeline import saved
        from contrastkit.pipeline.render import Rendering

        fit = self.store.stamp(name, "fit")
        if not fit or not fit.files:
            self.store.publish(name, step, stamp, [])
            return
        data = Path(self.plan.data[name])
        rendering = Rendering(
            *(found or saved.load(self.store, name)),
            self.plan.title,
            data,
            self.store,
            workers,
            stamp,
        )
        self.store.publish(name, step, stamp, rendering.files(step))

    def _record_failure(self, name: str, step: str, stamp: Stamp, error: Exception) -> None:
        if isinstance(error, InputError):
            problems = error.problems
        else:
            traceback.print_exception(error)
            cause = (
                "ran out of memory"
                if isinstance(error, MemoryError)
                else f"hit an internal error ({type(error).__name__})"
            )
            message = (
                f"the {step} step {cause}. The details are in the results folder, under "
                ".contrastkit/logs."
            )
            problems, stamp.retry = [Problem(message, ("analyses", name))], True
        stamp.files.clear()
        stamp.facts["problems"] = problems
        if step == "fit":
            self.store.write_private(self.store.private(name, "result.pickle"), b"")
        self.store.publish(name, step, stamp, [])


def main() -> NoReturn:
    parser = argparse.ArgumentParser()
    parser.add_argument("rule", choices=[*RULES, VERDICT])
    parser.add_argument("output", type=Path)
    parser.add_argument("--batch", type=int, default=0)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--force", action="store_true")
    options = parser.parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    use_one_blas_thread()
    # statsmodels loads this formula engine if it can, which takes a while; we use no formulas.
    sys.modules["formulaic"] = None  # type: ignore[assignment]
    gc.disable()  # Imports make many objects and no garbage.
    store, status = Store(options.output), 0
    try:
        with store.lock_for_job():
            plan = Plan.load(store)
            if options.rule == VERDICT:
                from contrastkit.pipeline.verdict import conclude

                status = conclude(plan, store)
            else:
                Job(plan, store, options.rule, options.force).run(
                    plan.batches[options.batch], options.workers
                )
    except OSError as error:
        print(FAULT + cannot_write(store.output.resolve(), error))
        status = 2
    except KeyboardInterrupt:
        status = 130
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # Unloading the numerical libraries would take a tenth of a small run.
