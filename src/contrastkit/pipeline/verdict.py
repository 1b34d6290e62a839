"""The last step: the index, the manifest and the exit status."""

import json
import os
import platform
from collections import Counter
from pathlib import Path
from typing import Any

from contrastkit.errors import counted
from contrastkit.pipeline.hashing import hash_bytes, hash_file
from contrastkit.pipeline.locations import shareable
from contrastkit.pipeline.plan import STEPS, Plan
from contrastkit.pipeline.store import ROOT, SUMMARY, Stamp, Store, closing_words
from contrastkit.report.environment import environment, stylesheet
from contrastkit.version import __version__

FORMAT_VERSION = 1
_LINKED = (
    "report.html",
    "report.pdf",
    "report.docx",
    "tables.xlsx",
    "reproduce.R",
    "tables/coefficients.csv",
)


class Entry:
    """What became of one analysis."""

    def __init__(self, name: str, plan: Plan, store: Store) -> None:
        stamps = [stamp for step in plan.steps() if (stamp := store.stamp(name, step))]
        self.name = name
        self.facts: dict[str, Any] = stamps[0].facts if stamps else {}
        self.fingerprint = stamps[0].fingerprint if stamps else ""
        self.hashes = {
            file: written for stamp in stamps for file, written in sorted(stamp.files.items())
        }
        self.files = [file for file in _LINKED if file in self.hashes]
        found = plan.broken.get(name) or [
            p for stamp in stamps for p in stamp.facts.get("problems", [])
        ]
        self.problems = plan.located(found)
        if name in plan.settings and len(stamps) < len(plan.steps()):
            self.problems.append(f"{name}: some steps did not finish. Run again.")
        self.warnings = [warning for stamp in stamps for warning in stamp.facts.get("warnings", [])]
        self.failures: list[str] = self.facts.get("failures", [])
        self.verdict: list[str] = self.facts.get("verdict", [])
        self.outcomes, self.findings, self.claims, self.mismatches, self.failed_checks = (
            self.facts.get(key, 0)
            for key in ("outcomes", "findings", "claims", "mismatches", "failed_checks")
        )
        self.exit_status = 2 if self.problems else 1 if self.failures else 0

    @property
    def state(self) -> str:
        if self.problems:
            return "partly failed" if self.outcomes else "failed"
        if self.failures:
            return "a check failed" if self.failed_checks else "a claim does not hold"
        return "all checks hold"


def conclude(plan: Plan, store: Store) -> int:
    """Returns the exit status."""
    store.withdraw_summary()
    for name in store.owners():
        if name in plan.settings:
            store.set_aside(name, set(STEPS) - set(plan.steps())).discard()
        else:
            store.set_aside(name, STEPS)
    entries = [Entry(name, plan, store) for name in plan.names]
    status = max(entry.exit_status for entry in entries)
    ranked = sorted(entries, key=lambda entry: -entry.exit_status)
    states = Counter(entry.state for entry in ranked)
    total = "1 analysis" if len(entries) == 1 else f"{len(entries)} analyses"
    headline = (
        f"{total}: "
        + "; ".join(f"{s} ({n})" if len(states) > 1 else s for s, n in states.items())
        + "."
    )
    lines = [
        line
        for e in ranked
        for line in (*e.problems, *(f"{e.name}: {f}" for f in e.failures), *e.warnings)
    ]
    findings = sum(entry.findings for entry in entries)
    lines = [
        *dict.fromkeys(lines),
        headline + f" Read the {counted(findings, 'finding')}." * bool(findings),
    ]
    only = entries[0].name if len(entries) == 1 and "report.html" in entries[0].files else None
    facts = {
        "status": status,
        "lines": lines,
        "page": f"{only}/report.html" if only else "index.html",
        "config": os.path.relpath(plan.config["path"], store.output),
    }
    fingerprint = plan.summary_fingerprint(
        {e.name: e.fingerprint for e in entries if e.name in plan.data}
    )
    index = _index(plan.title, headline, ranked, [])
    files = [("index.html", index), ("manifest.json", _manifest(plan, store, entries, index))]
    store.publish(ROOT, SUMMARY, Stamp(fingerprint, facts=facts), files)
    store.tidy()
    print(closing_words(store, facts))
    return status


def publish_config_failure(store: Store, config: str, lines: list[str]) -> None:
    headline = (
        "The config cannot be read, so nothing was run. Reports in this folder are from an "
        "earlier config."
    )
    stamp = store.stamp(ROOT, SUMMARY)
    kept = {
        name: written
        for name, written in (stamp.files if stamp else {}).items()
        if name != "index.html"
    }
    if stamp and hash_file(store.output / "index.html") == stamp.files.get("index.html"):
        (store.output / "index.html").unlink()
    page = _index("The last run failed", headline, [], lines)
    store.publish(ROOT, SUMMARY, Stamp("", kept, {"config": config}), [("index.html", page)])


def _index(title: str, headline: str, entries: list[Entry], fatal: list[str]) -> bytes:
    template = environment().get_template("index.html.j2")
    style = stylesheet("report", "screen")
    return template.render(
        title=title, headline=headline, entries=entries, fatal=fatal, paged=False, style=style
    ).encode()


def _manifest(plan: Plan, store: Store, entries: list[Entry], index: bytes) -> bytes:
    versions = {"contrastkit": __version__, "python": platform.python_version()}
    analyses: dict[str, Any] = {}
    for entry in entries:
        versions |= entry.facts.get("versions", {})
        record = analyses[entry.name] = {"status": entry.state, "exit_status": entry.exit_status}
        if settings := plan.settings.get(entry.name):
            path = shareable(Path(plan.data[entry.name]), store.output)
            record["data"] = {"path": path, "sha256": entry.facts.get("data_hash", "")}
            record["config"] = settings | {"dataset": settings["dataset"] | {"path": path}}
            record["files"] = entry.hashes
    config = {
        "path": shareable(Path(plan.config["path"]), store.output),
        "sha256": plan.config["sha256"],
        "title": plan.title,
        "formats": plan.formats,
    }
    manifest = {
        "format_version": FORMAT_VERSION,
        "versions": versions,
        "config": config,
        "index_sha256": hash_bytes(index),
        "analyses": analyses,
    }
    return (json.dumps(manifest, indent=1, ensure_ascii=False) + "\n").encode()
