"""`contrastkit run`: the workflow with Snakemake's chatter in a log, and a verdict at the end."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from contrastkit.config.load import Config
from contrastkit.errors import InputError
from contrastkit.pipeline.job import FAULT, PROGRESS
from contrastkit.pipeline.planner import begin
from contrastkit.pipeline.store import ROOT, SUMMARY, Store, cannot_write, closing_words
from contrastkit.pipeline.workflow import PLANNED
from contrastkit.resources import ROOT as FILES


def run(
    config: Config, output: Path, cores: int, extra: list[str], say: Callable[[str], None]
) -> int:
    """Returns the exit status."""
    store = Store(output)
    started = begin(config, store)
    log_path, status = store.state / "snakemake.log", 0
    chatter: list[str] = []
    with started.lock:
        if extra or not started.finished:
            try:
                chatter, status = _snakemake(store, cores, extra, log_path, say)
            except OSError as error:
                raise InputError(cannot_write(output, error)) from None
        summary = store.stamp(ROOT, SUMMARY)
    concluded = summary is not None and summary.fingerprint == started.summary
    ran = any(line.startswith("Report: ") for line in chatter)
    if summary and concluded and (ran or not extra):
        say(closing_words(store, summary.facts))
        return int(summary.facts["status"])
    if extra and not status:  # Such as --dry-run, whose output is the answer.
        say("".join(chatter).rstrip())
        return 0
    faults = [line.removeprefix(FAULT).strip() for line in chatter if line.startswith(FAULT)]
    tail = "".join(line for line in chatter[-8:] if extra)
    raise InputError(
        *faults[:1]
        or [f"{tail}The workflow stopped early; run it again to go on. Its log is {log_path}."]
    )


def _snakemake(
    store: Store, cores: int, extra: list[str], log_path: Path, say: Callable[[str], None]
) -> tuple[list[str], int]:
    arguments = [
        *("--snakefile", str(FILES / "workflow" / "Snakefile")),
        *("--workflow-profile", str(FILES / "profiles" / "default")),
        # Working inside the results folder keeps all else untouched, and its name out of the rules.
        *("--directory", str(store.state)),
        *("--config", f"{PLANNED}=.."),
        *("--cores", str(cores)),
        *extra,
    ]
    chatter = []
    with log_path.open("wb", buffering=0) as log:
        reader, writer = os.pipe()
        sys.stdout.flush()
        if not (child := os.fork()):
            _become_snakemake(arguments, writer)
        os.close(writer)
        signal.signal(signal.SIGTERM, lambda *_: os.kill(child, signal.SIGTERM))
        try:
            with os.fdopen(reader, "rb") as lines:
                for raw in lines:
                    chatter.append(raw.decode(errors="replace"))
                    if chatter[-1].startswith(PROGRESS):
                        say("  " + chatter[-1].removeprefix(PROGRESS).rstrip())
                    log.write(raw)
        except BaseException:
            os.kill(child, signal.SIGINT)
            raise
        finally:
            status = os.waitpid(child, 0)[1]
    return chatter, status


def _become_snakemake(arguments: list[str], pipe: int) -> NoReturn:
    """In a fork, which has pydantic and YAML loaded already."""
    status = 1
    try:
        os.dup2(pipe, 1)
        os.dup2(pipe, 2)
        os.close(pipe)
        gc.disable()
        from snakemake.cli import main

        gc.freeze()
        gc.enable()
        sys.argv = ["snakemake", *arguments]
        main(arguments)
    except SystemExit as stop:
        status = int(bool(stop.code))
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
