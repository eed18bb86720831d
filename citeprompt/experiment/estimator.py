"""Any backend as a scikit-learn classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from citeprompt.backends.registry import find_backend, settings_of
from citeprompt.config import Config
from citeprompt.data.dataset import as_citations, choose_scheme
from citeprompt.data.sampling import require_rows
from citeprompt.errors import InputError, choices
from citeprompt.experiment.protocol import task_of
from citeprompt.experiment.trial import train_model
from citeprompt.files import PathName, as_paths
from citeprompt.model import Scores, check_model_folder
from citeprompt.report.card import fitted_card
from citeprompt.scheme import load_scheme


class CitePromptClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Takes sentences, dicts, `Citation`s or a DataFrame. The arguments are those of `run`.

    A label of None or "" marks a row as unlabelled text, for the warm-up.
    """

    def __init__(
        self,
        *,
        scheme: PathName | None = None,
        shots: int | None = None,
        encoder: PathName | None = None,
        template: PathName = "prefix",
        verbalizer: PathName | None = None,
        backend: str = "prompt",
        recipe: str = "default",
        corpus: PathName | list[PathName] | None = None,
        settings: dict[str, Any] | None = None,
        seed: int = 0,
    ) -> None:
        self.scheme = scheme
        self.shots = shots
        self.encoder = encoder
        self.template = template
        self.verbalizer = verbalizer
        self.backend = backend
        self.recipe = recipe
        self.corpus = corpus
        self.settings = settings
        self.seed = seed

    def fit(self, X: Any, y: Any = None) -> Self:
        given = self.get_params() | {"corpus": as_paths(self.corpus), "seed": None, "data": ""}
        config = Config.of({name: it for name, it in given.items() if it is not None})
        citations = as_citations(X)
        spelt = [it.label for it in citations] if y is None else np.asarray(y, object).tolist()
        if len(spelt) != len(citations):
            raise InputError(f"there are {len(citations)} citations but {len(spelt)} labels.")
        classes = sorted(it for it in set(spelt) if it is not None and it == it and str(it).strip())
        scheme = load_scheme(self.scheme) if self.scheme else choose_scheme(classes)
        names = {label: scheme.match(label) for label in classes}
        for label in (label for label, name in names.items() if name is None):
            raise InputError(f"{label!r} is not in the scheme. {choices(str(label), scheme.names)}")
        table = [
            replace(it, label=names.get(label)) for it, label in zip(citations, spelt, strict=True)
        ]
        table = [citation for citation in table if citation.text.strip()]
        require_rows(table, scheme, config.shots, None)
        settings = settings_of(config)
        find_backend(config.backend).check(config, scheme)
        task = task_of(table, (), config, scheme, settings.needs_dev, self.seed)
        self.model_, _ = train_model(task, settings)
        # Predictions are spelt as `y` was.
        spelling = {name: label for label, name in names.items()}
        as_given = np.array([spelling.get(name, name) for name in scheme.names])
        self._order = np.argsort(as_given)
        self.classes_ = as_given[self._order]
        return self

    def predict_proba(self, X: Any) -> Scores:
        """One column for each of `classes_`."""
        check_is_fitted(self)
        return self.model_.predict_proba(as_citations(X))[:, self._order]

    def predict(self, X: Any) -> NDArray[Any]:
        chances = self.predict_proba(X)
        if len(blank := np.flatnonzero(np.isnan(chances[:, 0]))):
            raise InputError(f"row {blank[0]} has no text, so it has no intent. Leave it out.")
        return np.asarray(self.classes_[chances.argmax(1)])

    def save(self, folder: PathName) -> None:
        """Write a model that `classify` and `distill` open."""
        check_is_fitted(self)
        (path,) = as_paths(folder)
        check_model_folder(path, overwrite=True)
        self.model_.save(path, fitted_card(self.model_.scheme.names, self.model_.about))
