from collections.abc import Callable
from inspect import signature
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from embedding._types import Floats, Integers
from embedding._validation import check_annotators, check_confidence, check_number, check_weights
from embedding.observations import Choices


class TripletEstimator:
    """It follows scikit-learn's protocol without its base class, whose import takes longer than most fits."""

    fit: Callable[..., Any]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the arguments of the constructor. None of them is an estimator, so `deep` changes nothing."""
        return {name: getattr(self, name) for name in sorted(signature(type(self)).parameters)}

    def set_params(self, **parameters: Any) -> Self:
        known = self.get_params()
        for name, value in parameters.items():
            if name not in known:
                raise ValueError(f"{type(self).__name__} has no parameter {name!r}; it has {', '.join(known)}")
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = type(self)().get_params()
        shown = [f"{name}={value!r}" for name, value in self.get_params().items() if value is not defaults[name]]
        return f"{type(self).__name__}({', '.join(shown)})"

    def __sklearn_tags__(self) -> Any:
        # Only scikit-learn calls this.
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    def _check_is_fitted(self) -> None:
        if not any(name.endswith("_") for name in vars(self)):
            raise ValueError(f"this {type(self).__name__} is not fitted yet; call fit first")

    def fit_choices(self, choices: Choices, **extra: Any) -> Self:
        """Fit answers to any task, as the triplets that they imply. Further keywords go to `fit`."""
        triplets = choices.to_triplets()
        if "annotators" in signature(self.fit).parameters:
            extra["annotators"] = triplets.annotators
        return self.fit(triplets.rows, triplets.confidence, triplets.weights, **extra)

    def predict_proba(self, triplets: ArrayLike) -> Floats:
        raise NotImplementedError

    def score(
        self,
        triplets: ArrayLike,
        confidence: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        **extra: Any,
    ) -> float:
        """Return the share of triplets predicted correctly, from 0 to 1; chance is 0.5.

        Rows at confidence 0.5 are left out, and a row that the model cannot decide counts half.
        Further keywords go to `predict_proba`.
        """
        holds = np.nan_to_num(self.predict_proba(triplets, **extra), nan=0.5)
        weights = check_weights(sample_weight, len(holds))
        if confidence is not None:
            weights = weights * (check_confidence(confidence, len(holds), allow_missing=True) != 0.5)
        return float(np.average((np.sign(holds - 0.5) + 1) / 2, weights=weights)) if weights.any() else np.nan


def find_annotators(annotators: ArrayLike | None, n_rows: int, fitted_ids: np.ndarray) -> Integers:
    """Return the position of each row's annotator among the fitted ones, or -1 for an unknown or missing id."""
    if annotators is None:
        return np.broadcast_to(-1, n_rows)
    ids, positions = check_annotators(annotators, n_rows)
    known = {person: position for position, person in enumerate(fitted_ids.tolist())}
    return np.array([known.get(person, -1) for person in ids.tolist()], np.int32)[positions]


def choose_exponent(degrees_of_freedom: float | None, usual: int) -> float:
    chosen = usual if degrees_of_freedom is None else check_number("degrees_of_freedom", degrees_of_freedom, 1e-3, 1e3)
    return (chosen + 1) / 2
