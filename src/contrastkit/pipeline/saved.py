"""An analysis's result on its way from the fitting job to the rendering jobs."""

import pickle
from typing import Any

from contrastkit import errors, results
from contrastkit.pipeline.store import Store
from contrastkit.results import AnalysisResult, Recipe

Saved = tuple[AnalysisResult, Recipe]


class _RecordsOnly(pickle.Unpickler):
    """A results folder may come from someone else, and a pickle could otherwise run anything."""

    def find_class(self, module: str, name: str) -> Any:
        found = errors.Problem if name == "Problem" else vars(results).get(name)
        if (
            isinstance(found, type)
            and found.__module__ == module
            and module.startswith("contrastkit.")
        ):
            return found
        raise pickle.UnpicklingError(f"{module}.{name} is not a result record")


def save(store: Store, name: str, saved: Saved) -> None:
    store.write_private(
        store.private(name, "result.pickle"), pickle.dumps(saved, pickle.HIGHEST_PROTOCOL)
    )


def load(store: Store, name: str) -> Saved:
    path = store.private(name, "result.pickle")
    with path.open("rb") as file:
        try:
            saved: Saved = _RecordsOnly(file).load()
        except (pickle.UnpicklingError, EOFError):
            path.unlink()  # The next run fits the analysis again.
            raise
    return saved
