"""An analysis's result on its way from the fitting job to the rendering jobs."""

import pickle
import sys
from typing import Any

from contrastkit.pipeline.store import Store
from contrastkit.results.analysis import AnalysisResult
from contrastkit.results.recipe import Recipe

Saved = tuple[AnalysisResult, Recipe]


class _RecordsOnly(pickle.Unpickler):
    """A results folder may come from someone else, and a pickle could otherwise run anything."""

    def find_class(self, module: str, name: str) -> Any:
        ours = module.startswith("contrastkit.results.") or module == "contrastkit.errors"
        found = vars(sys.modules[module]).get(name) if ours and module in sys.modules else None
        if isinstance(found, type) and found.__module__ == module:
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
