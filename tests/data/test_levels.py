import pandas as pd
import pytest
from support import NINE, analyse_file, groups_of, nine, refusal

from contrastkit import compare


def with_levels(tmp_path, levels, dataset=None):
    (tmp_path / "d.csv").write_text(
        "g,y\n" + "".join(f"{v},{i}\n{v},{i + 1}\n" for i, v in enumerate(levels))
    )
    return [level for level, *_ in groups_of(analyse_file(tmp_path / "d.csv", dataset)[0])]


@pytest.mark.parametrize(
    ("values", "dataset", "expected"),
    [
        (["10mg", "5mg", "0.5mg", "0.25mg"], None, ["0.25mg", "0.5mg", "5mg", "10mg"]),
        (["1mg", ".5mg", ".25mg"], None, [".25mg", ".5mg", "1mg"]),
        (["0C", "-5C", "-10C", "5C"], None, ["-10C", "-5C", "0C", "5C"]),
        (["t-10", "t-2", "t-1"], None, ["t-1", "t-2", "t-10"]),
        (["10", "-2", "9"], None, ["-2", "9", "10"]),
        (["1", "01", "1.1", "1.10"], None, ["01", "1", "1.1", "1.10"]),
        (["None", "NA", "b"], None, ["b", "None"]),
        (["NA", "EU"], {"levels": {"G": ["NA", "EU"]}}, ["NA", "EU"]),
        (["Aa", "aa"], {"levels": {"g": ["aa", "Aa"]}}, ["aa", "Aa"]),
        (["LOW", "high"], {"levels": {"g": ["low", "High"]}}, ["low", "High"]),
        (["1.0", "2.0", "3.0"], {"levels": {"g": {2: "x", 1: "y", 3: "y"}}}, ["x", "y"]),
        (["a", "b", "-99.0", "Refused"], {"missing": [-99, "refused"]}, ["a", "b"]),
        (["a", "b", "odd"], {"levels": {"g": ["b", "a"]}, "keep": {"g": ["a", "b"]}}, ["b", "a"]),
        (
            ["1", "2", "3"],
            {"levels": {"g": {1: "x", 2: "y", 3: "z"}}, "keep": {"g": ["x", 3]}},
            ["x", "z"],
        ),
    ],
)
def test_levels_and_their_order(tmp_path, values, dataset, expected):
    assert with_levels(tmp_path, values, dataset) == expected


def test_an_unlisted_value_stops_with_its_count_and_the_nearest_level(tmp_path):
    message = refusal(with_levels, tmp_path, ["low", "hihg"], {"levels": {"g": ["low", "high"]}})
    assert '"hihg" (2 rows, first in row 4' in message and 'for "high"?' in message


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"levels": {"gg": ["a"]}}, 'no column "gg". Did you mean "g"?'),
        ({"keep": {"g": ["a", "bb"]}}, 'Did you mean "b"?'),
        ({"keep": {"y": {"min": 99}}}, "leaves no rows"),
        ({"levels": {"y": [1, 2, 3, 4, 5, 9, 10]}}, '"14" (1 row'),
        ({"outcomes": "z*"}, 'no column "z*"'),
        ({"outcome": "y"}, 'Did you mean "outcomes"?'),
    ],
)
def test_a_slip_in_the_settings_is_not_ignored(keys, words):
    assert words in refusal(nine, **keys)


def test_missing_codes_by_column():
    result = compare(
        NINE.assign(x=[9, 1, 2, 3, 1, 2, 5, 1, 2]), outcomes="y", covariates="x", missing={"x": 9}
    )
    assert result.fits.n[0] == 8


def test_a_column_name_is_never_a_formula():
    frame = NINE.assign(post=1.0, pre=2.0, **{"post-pre": NINE.y})
    assert compare(frame, outcomes="post-pre", factors="g").fits.f[0] == pytest.approx(12.2)


def test_indicator_columns_as_one_factor():
    frame = pd.get_dummies(NINE, prefix="is", dtype=int)
    keys = {"outcomes": "y", "factors": "g", "schemes": "dummy"}
    keys["indicators"] = {"g": {"columns": {"is_b": "b", "is_c": "c"}, "otherwise": "a"}}
    assert list(compare(frame, **keys).coefficients.estimate) == pytest.approx([2, 4, 9])
    assert 'row 7 has 1 in "is_b", "is_c"' in refusal(compare, frame.assign(is_b=1), **keys)
    assert "`otherwise`" in refusal(
        compare, frame, **keys | {"indicators": {"g": ["is_b", "is_c"]}}
    )


@pytest.mark.parametrize("dtype", ["object", "string", "category"])
@pytest.mark.parametrize("numbers", ["Int64", "float32", "object", "string"])
def test_data_frames_of_any_dtype(dtype, numbers):
    frame = pd.concat([NINE, pd.DataFrame({"g": [None, "a"], "y": [1, None]})]).astype(
        {"y": "Int64"}
    )
    result = compare(frame.astype({"g": dtype, "y": numbers}), outcomes="y", factors="g")
    assert (result.fits.n[0], result.fits.f[0]) == (9, pytest.approx(12.2))


@pytest.mark.parametrize(
    "groups",
    [
        pd.period_range("2020-01", periods=3, freq="M").repeat(3),
        pd.date_range("2020-01-01", periods=3).repeat(3),
        pd.interval_range(0, 3).repeat(3),
    ],
    ids=["period", "date", "interval"],
)
def test_unusual_columns_in_a_data_frame(groups):
    frame = NINE.assign(g=groups, y=pd.arrays.SparseArray(NINE.y), id=[[i] for i in range(9)])
    assert compare(frame, outcomes="y", factors="g").fits.f[0] == pytest.approx(12.2)


def test_single_precision_meets_the_number_as_typed():
    frame = NINE.assign(x=pd.Series([0.1, 0.3, 0.4] * 3, dtype="float32"))
    assert compare(frame, outcomes="y", keep={"x": {"min": 0.1, "max": 0.3}}).fits.n[0] == 6
    assert compare(frame, outcomes="x", missing=0.4).fits.n[0] == 6


@pytest.mark.parametrize(
    ("extra", "factors", "words"),
    [
        ({"sex": ["f", "Total"] * 2}, ["g", "sex"], "summary line"),
        ({"sex": ["f", "Total"] * 2}, "g", "`keep`"),
        ({"variable": ["read", "write"] * 2}, "g", "`keep`"),
    ],
)
def test_a_summary_table_may_not_count_people_twice(extra, factors, words):
    cells = pd.DataFrame({"g": list("aabb"), "n": 9, "mean": [1, 2, 3, 4], "sd": 1} | extra)
    assert words in refusal(compare, cells, summary={}, outcomes="y", factors=factors)
    pooled = compare(cells[["g", "n", "mean", "sd"]], summary={}, outcomes="y", factors="g")
    assert "pooled_rows" in set(pooled.findings.kind)


def test_a_typed_thousand_is_not_one():
    frame = NINE.assign(d=[1, 1, 1000] * 3)
    assert compare(frame, outcomes="y", covariates="d", missing={"y": "1,000"}).fits.n[0] == 9
    assert 'has "1,000"' in refusal(compare, frame, outcomes="y", keep={"d": "1,000"})
