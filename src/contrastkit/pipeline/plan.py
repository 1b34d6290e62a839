"""What a run is to do, as the jobs read it. Loading it imports neither YAML nor pydantic."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from contrastkit.errors import Problem, locate
from contrastkit.pipeline.hashing import hash_bytes, hash_file, hash_values
from contrastkit.pipeline.store import Store

RULES = {
    "analyse": ("fit", "script"),
    "render_html": ("html",),
    "render_pdf": ("pdf",),
    "render_office": ("docx", "xlsx"),
}
STEPS = [step for steps in RULES.values() for step in steps]
VERDICT = "verdict"
PLANNED = "contrastkit_planned_output"
"""The Snakemake config key by which `contrastkit run` names a folder that holds a saved plan."""
PROGRESS, FAULT = "contrastkit: ", "contrastkit error: "
"""How jobs start the lines that are meant for the user."""


@dataclass
class Plan:
    title: str
    formats: list[str]
    config: dict[str, Any]
    """The config file's name, path and hash, and each key's line."""
    names: list[str]
    settings: dict[str, dict[str, Any]]
    """For each analysis that can run: its own keys, its dataset's, and the confidence."""
    data: dict[str, str]
    broken: dict[str, list[Any]]
    batches: list[list[str]]
    megabytes: list[float]
    """For each batch, an estimate of what its largest analysis reads, and of all its work."""
    work: list[float]
    code: dict[str, str]
    """For each step, a hash of the code, the templates and the libraries that it uses."""

    @staticmethod
    def load(store: Store) -> "Plan":
        return Plan(**json.loads(store.plan_file.read_bytes()))

    def save(self, store: Store, only_if_changed: bool) -> None:
        """A newly saved plan tells Snakemake that the results it was asked for are out of date."""
        content = json.dumps(vars(self)).encode()
        if not only_if_changed or hash_file(store.plan_file) != hash_bytes(content):
            store.write_private(store.plan_file, content)

    def steps(self, rule: str | None = None) -> list[str]:
        wanted = ("fit", "script", *self.formats)
        return [step for step in (RULES[rule] if rule else STEPS) if step in wanted]

    def fit_fingerprint(self, name: str, data_hash: str) -> str:
        return hash_values(self.code["fit"], self.settings[name], data_hash)

    def fingerprint(self, name: str, step: str, fit: str, store: Store) -> str:
        """`fit` is the fingerprint of the analysis's fit."""
        if step == "fit":
            return fit
        own = (
            [self.data[name], str(store.output.resolve())]
            if step == "script"
            else self.title * (step != "xlsx")
        )
        return hash_values(self.code[step], fit, own)

    def summary_fingerprint(self, fits: dict[str, str]) -> str:
        return hash_values(
            {k: v for k, v in vars(self).items() if k not in ("megabytes", "work")}, fits
        )

    def located(self, problems: list[Any]) -> list[str]:
        """Problems as JSON holds them, each with its file and line."""
        lines = {tuple(key): line for key, line in self.config["lines"]} if problems else {}
        return [
            locate(Problem(text, tuple(key), line), self.config["name"], lines)
            for text, key, line in problems
        ]


def marker(store: Store, rule: str, batch: int | str = "all") -> Path:
    """The file by which Snakemake knows that a job is done."""
    return store.state / "done" / f"{rule}.{batch}"
