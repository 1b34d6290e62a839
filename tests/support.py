"""Small data and shortcuts that the tests share."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from contrastkit import InputError, compare
from contrastkit.analysis.run import Analysis
from contrastkit.config.load import load_dict

ROOT = Path(__file__).parents[1]
DATA = ROOT / "config" / "data"
RACES = ["white", "african american", "asian", "hispanic"]
# Means 2, 6 and 11; F = (122 / 2) / (30 / 6) = 12.2.
NINE = pd.DataFrame({"g": list("aaabbbccc"), "y": [1, 2, 3, 4, 5, 9, 9, 10, 14]})
NINE_CSV = NINE.to_csv(index=False, lineterminator="\n")
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
}

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")


def example(name):
    return pd.read_csv(DATA / f"{name}.csv", keep_default_na=False, na_values=["NA", ""])


def nine(**keys):
    return compare(NINE, **{"outcomes": "y", "factors": "g"} | keys)


def reading(**keys):
    usual = {"outcomes": "read", "factors": "race", "levels": {"race": RACES}}
    return compare(example("hsb2"), **usual | keys)


def refusal(function, *arguments, **keys):
    with pytest.raises(InputError) as caught:
        function(*arguments, **keys)
    return str(caught.value)


def fitted(result, scheme=None):
    rows = result.coefficients.query("role != 'derived'")
    return rows if scheme is None else rows[rows.scheme == scheme]


def grouped_data(seed, levels, rows=120):
    """Unbalanced factors f0, f1, ... with every cell filled, a covariate x and an outcome y."""
    random = np.random.default_rng(seed)
    cells = int(np.prod(levels))
    drawn = random.choice(cells, rows, p=random.dirichlet([2] * cells))
    cell = np.concatenate([np.arange(cells).repeat(3), drawn])
    codes = np.unravel_index(cell, levels)
    frame = pd.DataFrame(
        {
            f"f{i}": pd.Categorical.from_codes(c, [f"{'pqrstu'[i]}{j}" for j in range(levels[i])])
            for i, c in enumerate(codes)
        }
    )
    frame["x"] = random.normal(5, 2, len(cell))
    frame["y"] = random.normal(20, 5, cells)[cell] + frame.x + random.normal(size=len(cell))
    return frame


def analyse_file(path, dataset=None, **analysis):
    """The result for a file's first outcome, and what was inferred while reading."""
    values = {
        "datasets": {"d": {"path": str(path)} | (dataset or {})},
        "analyses": {"a": {"outcomes": "y", "factors": "g", "schemes": "dummy"} | analysis},
    }
    config = load_dict(values, path.parent)
    if problems := config.all_problems():
        raise InputError(*problems)
    job = Analysis("a", config.analyses["a"], config.dataset_of("a"), 0.95)
    result = job.run(job.read(path))
    return result.outcomes[0], result.notes


def groups_of(outcome):
    return [(row.level, row.n, round(row.mean, 9)) for row in outcome.tables.descriptives]


def write_config(folder, analyses=None, datasets=None, **settings):
    (folder / "d.csv").exists() or (folder / "d.csv").write_text(NINE_CSV)
    config = {"formats": ["html"]} | settings
    config["datasets"] = datasets or {"d": {"path": "d.csv"}}
    config["analyses"] = analyses or {"a": {"outcomes": "y", "factors": "g"}}
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))


def command(folder, *words, status=0, **options):
    """Runs a program, and returns all that it said."""
    options.setdefault("env", ENVIRONMENT)
    done = subprocess.run(
        words,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=240,
        **options,
    )
    assert "Traceback" not in done.stdout, done.stdout
    assert done.returncode == status, done.stdout
    return done.stdout


def run(folder, *words, **options):
    return command(folder, "contrastkit", "run", *words, **options)


def snapshot(folder):
    """Each visible file's content and modification time."""
    files = (
        p for p in folder.rglob("*") if p.is_file() and "/." not in f"/{p.relative_to(folder)}"
    )
    return {p.relative_to(folder).as_posix(): (p.read_bytes(), p.stat().st_mtime_ns) for p in files}


def rewritten(before, after):
    return {name for name in after if before.get(name) != after[name]}
