"""`contrastkit run`: the workflow with Snakemake's chatter in a log, and a verdict at the end."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from contrastkit.config.load import Config
from contrastkit.errors import InputError
from contrastkit.pipeline.launch import Snakemake
from contrastkit.pipeline.plan import FAULT, PLANNED, PROGRESS, VERDICT
from contrastkit.pipeline.planner import begin
from contrastkit.pipeline.store import ROOT, SUMMARY, Store, cannot_write, closing_words
from contrastkit.resources import ROOT as FILES


def run(
    snakemake: Snakemake,
    config: Config,
    output: Path,
    cores: int,
    extra: list[str],
    say: Callable[[str], None],
) -> int:
    """Returns the exit status."""
    store, chatter = Store(output), []
    started, log_path = begin(config, store), store.state / "snakemake.log"
    arguments = [
        VERDICT,
        *("--snakefile", str(FILES / "workflow" / "Snakefile")),
        # As profiles/default; with a profile, Snakemake would parse its arguments twice.
        *("--workflow-profile", "none", "--nolock", "--rerun-incomplete", "--scheduler", "greedy"),
        # Working inside the results folder keeps all else untouched, and its name out of the rules.
        *("--directory", str(store.state.absolute())),
        *("--config", f"{PLANNED}=.."),
        *("--cores", str(cores)),
        *extra,
    ]
    with started.lock:
        try:
            if extra or not started.finished:
                with (
                    log_path.open("wb", buffering=0) as log,
                    closing(snakemake.run(arguments)) as lines,
                ):
                    for line in lines:
                        chatter.append(line.decode(errors="replace"))
                        if chatter[-1].startswith(PROGRESS):
                            say("  " + chatter[-1].removeprefix(PROGRESS).rstrip())
                        log.write(line)
        except OSError as error:
            raise InputError(cannot_write(output, error)) from None
        summary = store.stamp(ROOT, SUMMARY)
    concluded = any(line.startswith("Report: ") for line in chatter)
    if summary and summary.fingerprint == started.summary and (concluded or not extra):
        say(closing_words(store, summary.facts))
        return int(summary.facts["status"])
    if extra and not snakemake.failed:  # Such as --dry-run, whose output is the answer.
        say("".join(chatter).rstrip())
        return 0
    if faults := [line.removeprefix(FAULT).strip() for line in chatter if line.startswith(FAULT)]:
        raise InputError(faults[0])
    if any("No space left on device" in line for line in chatter):
        raise InputError(cannot_write(output, OSError("No space left on device")))
    tail = "".join(chatter[-8:]) if extra else ""
    raise InputError(
        f"{tail}The workflow stopped early; run it again to go on. Its log is {log_path}."
    )
