import pandas as pd
import pytest
from support import DATA, command, grouped_data, needs_r, run, write_config

pytestmark = needs_r

BOTH = {"outcomes": "y", "factors": ["f0", "f1"], "covariates": "x"}
ANALYSES = {
    "crossed": BOTH
    | {"interactions": ["f0:f1", "f0:x"], "schemes": ["helmert", "cell_means", "weighted_effects"]},
    "robust": BOTH
    | {"center": "x", "joints": {"x": [4, 6]}, "standard_errors": "HC3", "schemes": ["cell_means"]},
    "clustered": BOTH | {"outcomes": ["y", "count"], "cluster": "school"},
    "logistic": BOTH | {"outcomes": "pass", "family": "binomial", "event": "ja"},
    "poisson": BOTH | {"outcomes": "count", "family": "poisson", "standard_errors": "HC2"},
    "flags": {"outcomes": "y", "factors": "flag"},
    "nothing": {"outcomes": "y"},
    "summary": {"dataset": "covid", "outcomes": "concern", "factors": "Educ_Mom"},
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder, frame = tmp_path_factory.mktemp("r"), grouped_data(3, [3, 2], 200)
    frame = frame.assign(
        school=frame.index % 40, count=frame.index % 7, y=frame.y.mask(frame.index == 20, -99)
    )
    frame["pass"] = ["ja", "nein", "nö"] * (len(frame) // 3) + ["ja"] * (len(frame) % 3)
    frame = frame.join(pd.get_dummies(frame.f0, dtype=int))
    (folder / "d.csv").write_text(
        "Title\n\n"
        + frame.assign(note="5 in")
        .to_csv(index=False, sep=";", decimal=",")
        .replace("5 in", '5" tall'),
        "cp1252",
    )
    datasets = {
        "d": {
            "path": "d.csv",
            "missing": [-99],
            "levels": {"pass": {"ja": "ja", "nein": "no", "nö": "no"}},
            "keep": {"x": {"min": 2}, "count": [0, 1, 2, 3, 4, 5]},
            "indicators": {"flag": {"columns": ["p1", "p2"], "otherwise": "p0"}},
        },
        "covid": {"path": str(DATA / "covid_groups.csv"), "summary": {}},
    }
    write_config(
        folder,
        {name: {"dataset": "d"} | keys for name, keys in ANALYSES.items()},
        datasets,
        formats=[],
    )
    run(folder)
    return folder / "results"


@pytest.mark.parametrize("name", ANALYSES)
def test_r_refits_every_scheme(results, name):
    assert "R agrees with every" in command(results, "Rscript", f"{name}/reproduce.R")


def test_r_notices_other_data(results, tmp_path):
    lines = (results.parent / "d.csv").read_bytes().splitlines(keepends=True)
    (tmp_path / "less.csv").write_bytes(b"".join(lines[:-30]))
    assert "differ from" in command(
        tmp_path, "Rscript", results / "flags" / "reproduce.R", "less.csv", status=1
    )


def test_labels_stay_text_in_r(odd):
    assert "R agrees with every" in command(odd / "a", "Rscript", "reproduce.R")
    assert not (odd / "a" / "hacked").exists()
