"""What the Snakefile needs to know: the plan, as files, parameters and resources."""

import gc
import os
import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from contrastkit.errors import InputError
from contrastkit.pipeline.plan import PLANNED, RULES, VERDICT, Plan, marker
from contrastkit.pipeline.store import Store
from contrastkit.resources import PACKAGE, ROOT

# Megabytes and seconds that each rule needs: to start, and for each second of fitting.
_MEMORY = {
    "analyse": (700, 25),
    "render_html": (400, 25),
    "render_pdf": (1500, 25),
    "render_office": (800, 80),
}
_SLOWER = {"analyse": 10, "render_html": 10, "render_pdf": 200, "render_office": 200}


class Pipeline:
    def __init__(self, workflow: Any, values: dict[str, Any], example: Path | None) -> None:
        self._workflow, self._is_module = workflow, not workflow.modifier.is_main_snakefile()
        try:
            self.store, self.plan = self._open(values, example)
        except InputError as error:
            print(error, file=sys.stderr)
            raise SystemExit(2) from None
        self.output = str(self.store.output)
        self.plan_file = str(self.store.plan_file)

    def _open(self, values: dict[str, Any], example: Path | None) -> tuple[Store, Plan]:
        if PLANNED in values:
            store = Store(Path(values[PLANNED]))
            return store, Plan.load(store)
        from contrastkit.pipeline.snakefile_config import open_plan

        return open_plan(self._workflow, values, example)

    def start(self) -> None:
        """Lifts the limit on job submissions, which holds a local run for a second at its end."""
        # Its own option cannot lift it: a timespan of 0s spins, and 50ms is read as 50 minutes.
        if self._workflow.local_exec:
            self._workflow.scheduler.job_rate_limiter = None
        gc.freeze()  # Spares the collector Snakemake's own modules, at exit above all.

    def done(self, rule: str, batch: int | str = "{batch}") -> str:
        return str(marker(self.store, rule, "all" if rule == VERDICT else batch))

    def log(self, rule: str, batch: str = "{batch}") -> str:
        return str(self.store.state / "logs" / f"{rule}.{'all' if rule == VERDICT else batch}.log")

    def result(self, file: str) -> str:
        return str(self.store.output / file)

    def all_done(self) -> list[str]:
        rules = [rule for rule in RULES if self.plan.steps(rule)]
        return [self.done(rule, batch) for batch in range(len(self.plan.batches)) for rule in rules]

    def result_files(self) -> str:
        """A pattern for the files that another rule, or the command line, may ask for."""
        folders = "|".join(map(re.escape, self.plan.names))
        files = r"report\.\w+|reproduce\.R|tables[./]\w+(?:\.csv)?"
        return rf"index\.html|manifest\.json|(?:{folders})/(?:{files})"

    def data(self, wildcards: Any) -> list[str]:
        """Hashes decide what reruns; data are inputs only for a parent's rules to make them."""
        if not self._is_module:
            return []
        paths = {self.plan.data[name] for name in self.plan.batches[int(wildcards.batch)]}
        inside = (
            os.path.relpath(p) if Path(p).is_relative_to(Path.cwd()) else p for p in sorted(paths)
        )
        return [path for path in inside if not re.search("[{}]", path)]

    def command(self, rule: str) -> Callable[..., str]:
        # Taking `input` keeps Snakemake from tracking this parameter, which holds --force.
        def words(wildcards: Any, input: Any) -> str:
            settings = self._workflow.dag_settings
            forced = settings.forceall or any(
                str(name).endswith(rule) for name in settings.forcerun
            )
            python = [sys.executable]
            if any(
                method.name == "CONDA"
                for method in self._workflow.deployment_settings.deployment_method
            ):
                python = ["env", f"PYTHONPATH={PACKAGE.parent}", "python"]
            script = str(ROOT / "workflow" / "scripts" / "job.py")
            output = f"./{self.output}" if self.output.startswith("-") else self.output
            return shlex.join([*python, script, rule, output, *["--force"] * forced])

        return words

    def threads(self, wildcards: Any) -> int:
        settings = [
            self.plan.settings[name]["analysis"] for name in self.plan.batches[int(wildcards.batch)]
        ]
        return min(
            sum(16 if "*" in name else 1 for s in settings for name in s["outcomes"]) + 1, 16
        )

    def memory(self, rule: str) -> Callable[..., int]:
        def megabytes(wildcards: Any, threads: int, attempt: int) -> int:
            batch, (start, rate) = int(wildcards.batch), _MEMORY[rule]
            data = 10 * self.plan.megabytes[batch] * (rule == "analyse")
            return int(attempt * (start * (1 + threads / 4) + rate * self.plan.work[batch] + data))

        return megabytes

    def minutes(self, rule: str) -> Callable[..., int]:
        def runtime(wildcards: Any, attempt: int) -> int:
            return int(attempt * (10 + _SLOWER[rule] * self.plan.work[int(wildcards.batch)] / 60))

        return runtime
