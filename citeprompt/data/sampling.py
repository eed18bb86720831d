"""Drawing k rows a label, and splitting a table that comes without splits."""

import warnings
from collections import Counter
from collections.abc import Sequence

import numpy as np

from citeprompt.citation import Citation
from citeprompt.errors import InputError
from citeprompt.files import PathName
from citeprompt.scheme import Scheme


def draw_shots(citations: Sequence[Citation], shots: int, seed: int) -> list[int]:
    """The places of `shots` rows a label: the first in an order that no label has a part in.

    So blanking the other labels changes nothing, and a larger draw holds the smaller ones.
    """
    taken: Counter[str] = Counter()
    drawn = []
    for place in np.random.default_rng(seed).permutation(len(citations)).tolist():
        if (label := citations[place].label) is not None and taken[label] < shots:
            taken[label] += 1
            drawn.append(place)
    return drawn


def require_rows(
    citations: Sequence[Citation], scheme: Scheme, shots: int | None, path: PathName | None
) -> None:
    """Refuse a table that has too few labels for the run."""
    counts = Counter(citation.label for citation in citations)
    if shots is None and len(counts.keys() - {None}) < 2:
        raise InputError("training needs rows of two labels. Label some, or use --shots 0.", path)
    rarest = min(scheme.names, key=counts.__getitem__)
    if shots and counts[rarest] < shots:
        raise InputError(
            f"the label {rarest!r} has {counts[rarest]} rows, fewer than --shots {shots}. "
            f"Label more rows, or use --shots {counts[rarest]}.",
            path,
        )


def groups_of(citations: Sequence[Citation], parts: int) -> tuple[list[str], bool]:
    """What must stay on one side of a split, and whether that is the citing paper.

    It is, unless there are too few papers to fill the parts; then it is the sentence.
    """
    by_paper = len({citation.paper for citation in citations} - {None}) >= parts
    first_group: dict[str, str] = {}  # a sentence that two papers share goes with the first
    return [
        first_group.setdefault(text := it.text.strip(), (by_paper and it.paper) or text)
        for it in citations
    ], by_paper


def stratified_folds(citations: Sequence[Citation], parts: int) -> list[list[int]]:
    """Up to `parts` lists of places, alike in their labels. They do not depend on a run's seed."""
    from sklearn.model_selection import StratifiedGroupKFold

    groups, _ = groups_of(citations, parts)
    labels = [citation.label for citation in citations]
    parts = min(parts, len(set(groups)), max(Counter(labels).values(), default=0))
    if parts < 2:
        return []
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # a label with few rows
        splits = StratifiedGroupKFold(parts, shuffle=True, random_state=0).split(
            labels, labels, groups
        )
        folds = [held.tolist() for _, held in splits if len(held)]
    return folds if len(folds) > 1 else []


def spare_rows(citations: Sequence[Citation], parts: int, shots: int) -> list[int]:
    """One fold to score on, less the rows that must stay so that `shots` a label can be drawn."""
    held = next(iter(stratified_folds(citations, parts)), [])
    groups, _ = groups_of(citations, parts)
    left = Counter(it.label for it in citations) - Counter(citations[place].label for place in held)
    members: dict[str, list[int]] = {}
    for place in held:
        members.setdefault(groups[place], []).append(place)
    spare = []
    for places in members.values():
        if any(left[citations[place].label] < shots for place in places):
            left.update(citations[place].label for place in places)
        else:
            spare += places
    return sorted(spare)
