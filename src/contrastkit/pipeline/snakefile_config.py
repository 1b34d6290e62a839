"""The config as plain Snakemake or a parent workflow hands it over, made into a plan."""

import re
from pathlib import Path
from typing import Any

from contrastkit.config.load import Config, load_dict, load_file
from contrastkit.config.spec import Settings
from contrastkit.errors import InputError
from contrastkit.pipeline.plan import Plan
from contrastkit.pipeline.planner import begin, make_plan
from contrastkit.pipeline.store import Store

CONFIG_FILE = "config_file"
_locks: list[object] = []  # Held for as long as Snakemake runs.


def _load(workflow: Any, values: dict[str, Any], example: Path | None) -> Config:
    """Snakemake's own reading of the file has turned `no` into False, so the file is read again."""
    if CONFIG_FILE in values:
        overrides = {key: value for key, value in values.items() if key != CONFIG_FILE}
        return load_file(Path(values[CONFIG_FILE]), overrides)
    if not workflow.modifier.is_main_snakefile():
        return load_dict(values, Path.cwd())
    files = [*workflow.configfiles, *filter(None, [example])]
    if not files or len(workflow.configfiles) > 1:
        raise InputError("Give one config file, as in: snakemake --cores 4 --configfile my.yaml")
    given = workflow.config_settings.config or {}
    return load_file(Path(files[0]), {k: v for k, v in given.items() if k in Settings.model_fields})


def open_plan(workflow: Any, values: dict[str, Any], example: Path | None) -> tuple[Store, Plan]:
    config = _load(workflow, values, example)
    store = Store(Path(config.settings.output).expanduser())
    if re.search("[{}]", str(store.output)):
        raise InputError(
            "Snakemake cannot use an `output` with braces in it. Rename it, or use "
            "`contrastkit run`."
        )
    if not workflow.is_main_process:
        return store, make_plan(config)
    run = begin(config, store)
    _locks.append(run.lock)
    return store, run.plan
