"""From a config to a plan, and from the stamps to the jobs that must run."""

import os
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import IO, NamedTuple

from contrastkit.config.load import Config
from contrastkit.errors import InputError, Problem
from contrastkit.pipeline.hashing import hash_file, hash_values
from contrastkit.pipeline.plan import RULES, STEPS, VERDICT, Plan, marker
from contrastkit.pipeline.store import ROOT, SUMMARY, Store, cannot_write
from contrastkit.resources import PACKAGE, TEMPLATES

# A job costs a second or two to start, so analyses share one up to about a minute of work.
_BATCH_SECONDS = 60.0
_PATTERN_OUTCOMES = 10  # A guess, since the data are not read here.
_NOT_FITTING = (
    "report/",
    "cli",
    "api",
    "pipeline/render",
    "pipeline/verdict",
    "pipeline/verify",
    "pipeline/launch",
    "pipeline/run",
    "pipeline/starter",
    "pipeline/survey",
)
_PAGE = (
    "report/canvas",
    "report/cells",
    "report/figures",
    "report/geometry",
    "report/views",
    "report/environment",
    "report/html",
    "page.",
    "macros.",
    "report.html",
    "sections/",
    "css/report",
)
_USES = {
    "script": ("report/rscript", "reproduce.R"),
    "html": (*_PAGE, "css/screen", "sort.js"),
    "pdf": (*_PAGE, "css/print", "report/pdf", "report/typeset"),
    "docx": (*_PAGE, "report/word"),
    "xlsx": (),
    SUMMARY: (
        "pipeline/verdict",
        "report/environment",
        "page.",
        "macros.",
        "index.",
        "css/report",
        "css/screen",
    ),
}
_LIBRARIES = {"fit": ("numpy", "scipy", "statsmodels", "pyarrow"), "pdf": ("weasyprint",)}


class Run(NamedTuple):
    plan: Plan
    summary: str
    """The fingerprint that the summary will have."""
    finished: bool
    lock: IO[bytes]


def _code_hashes() -> dict[str, str]:
    sources = [(PACKAGE, p) for p in PACKAGE.rglob("*.py")] + [
        (TEMPLATES, p) for p in TEMPLATES.rglob("*.*")
    ]
    hashes = dict(
        sorted((path.relative_to(root).as_posix(), hash_file(path)) for root, path in sources)
    )
    fitting = [n for n in hashes if n.endswith(".py") and not n.startswith(_NOT_FITTING)]
    used = {"fit": [*fitting, "report/tables.py"]}
    used |= {
        step: [n for n in hashes if n.startswith((*starts, "pipeline/render"))]
        for step, starts in _USES.items()
    }
    return {
        step: hash_values(
            [hashes[n] for n in names], [version(n) for n in _LIBRARIES.get(step, ())]
        )
        for step, names in used.items()
    }


def make_plan(config: Config) -> Plan:
    batches: list[list[str]] = []
    megabytes: list[float] = []
    work: list[float] = []
    for name, spec in config.analyses.items():
        path = config.data_path(name)
        size = path.stat().st_size / 1e6 if path.is_file() else 0.0
        size *= 1 if path.suffix.lower() in (".csv", ".tsv", ".txt", ".sav", ".dta") else 8
        outcomes = sum(_PATTERN_OUTCOMES if "*" in outcome else 1 for outcome in spec.outcomes)
        seconds = 0.005 * outcomes * len(spec.schemes) + 0.05 * size
        if not batches or work[-1] + seconds > _BATCH_SECONDS:
            batches.append([])
            megabytes.append(0.0)
            work.append(0.0)
        batches[-1].append(name)
        megabytes[-1], work[-1] = max(megabytes[-1], size), work[-1] + seconds
    settings = {
        name: {
            "analysis": spec.model_dump(mode="json", exclude_none=True),
            "dataset": config.dataset_of(name).model_dump(mode="json", exclude_none=True),
            "confidence": config.settings.confidence,
        }
        for name, spec in config.analyses.items()
    }
    file = config.folder / config.source
    return Plan(
        config.settings.title,
        list(config.settings.formats),
        {
            "name": config.source,
            "path": str(file),
            "sha256": hash_file(file),
            "lines": list(config.lines.items()),
        },
        config.names,
        settings,
        {name: str(config.data_path(name)) for name in config.analyses},
        dict(config.broken),
        batches,
        megabytes,
        work,
        _code_hashes(),
    )


def begin(config: Config, store: Store) -> Run:
    """Locks the results folder, saves the plan, and clears the markers of jobs that must run."""
    try:
        if config.fatal:
            _disown(config, store)
            raise InputError(*map(config.locate, config.all_problems()))
        _refuse_inputs_among_outputs(config, store)
        plan, lock = make_plan(config), store.lock()
        store.adopt()
        fits, finished = _clear_markers(plan, store)
        plan.save(store, only_if_changed=finished)
    except OSError as error:
        raise InputError(cannot_write(store.output, error)) from None
    return Run(plan, plan.summary_fingerprint(fits), finished, lock)


def _clear_markers(plan: Plan, store: Store) -> tuple[dict[str, str], bool]:
    data_hash = cache(lambda path: hash_file(Path(path)))
    fits = {name: plan.fit_fingerprint(name, data_hash(path)) for name, path in plan.data.items()}
    stale: set[Path] = set()
    for batch, names in enumerate(plan.batches):
        for name in names:
            if rules := list(_stale_rules(plan, store, name, fits[name])):
                lost = not store.private(name, "result.pickle").exists()
                stale |= {marker(store, rule, batch) for rule in rules + ["analyse"] * lost}
    if stale or not store.is_current(ROOT, SUMMARY, plan.summary_fingerprint(fits)):
        stale.add(marker(store, VERDICT))
    for path in stale:
        path.unlink(missing_ok=True)
    return fits, not stale


def _stale_rules(plan: Plan, store: Store, name: str, fit: str) -> Iterable[str]:
    for rule in RULES:
        if not all(
            store.is_current(name, s, plan.fingerprint(name, s, fit, store))
            for s in plan.steps(rule)
        ):
            yield rule


def _refuse_inputs_among_outputs(config: Config, store: Store) -> None:
    output = store.output.resolve()
    for name, spec in config.analyses.items():
        path = config.data_path(name)
        owner, *rest = path.relative_to(output).parts if output in path.parents else ("",)
        stamps = (store.stamp(owner, step) for step in STEPS) if rest else ()
        ours = any(stamp and "/".join(rest) in stamp.files for stamp in stamps)
        if ours or (owner in config.names and rest[:1] in (["tables"], ["tables.xlsx"])):
            message = (
                "lies where this run writes its tables. Copy it elsewhere, or choose "
                "another `output`."
            )
            raise InputError(
                config.locate(Problem(message, ("datasets", str(spec.dataset), "path")))
            )


def _disown(config: Config, store: Store) -> None:
    """An index made from this config must not go on looking current once the config is broken."""
    from contrastkit.pipeline.verdict import publish_config_failure

    stamp = store.stamp(ROOT, SUMMARY)
    if stamp and stamp.facts.get("config") == os.path.relpath(
        config.folder / config.source, store.output
    ):
        with store.lock():
            marker(store, VERDICT).unlink(missing_ok=True)
            publish_config_failure(
                store, stamp.facts["config"], [config.locate(p) for p in config.all_problems()]
            )
