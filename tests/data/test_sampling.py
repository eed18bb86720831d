import random
from collections import Counter
from dataclasses import replace

import pytest

from citeprompt import Citation
from citeprompt.data.sampling import draw_shots, spare_rows, stratified_folds


def table(seed, papers):
    chance = random.Random(seed)
    return [
        Citation(f"s{n}", paper=f"p{chance.randrange(papers)}", label=chance.choice("aaabbc"))
        for n in range(60)
    ]


@pytest.mark.parametrize("seed", range(5))
def test_a_draw_reads_no_other_label_and_holds_smaller_draws(seed):
    rows = table(seed, 20)
    drawn = draw_shots(rows, 3, seed)
    assert Counter(rows[place].label for place in drawn) == {"a": 3, "b": 3, "c": 3}
    blanked = [it if place in drawn else replace(it, label=None) for place, it in enumerate(rows)]
    assert draw_shots(blanked, 3, seed) == drawn
    assert set(draw_shots(rows, 2, seed)) < set(drawn)


@pytest.mark.parametrize(("papers", "key"), [(20, "paper"), (2, "text")])
def test_folds_part_the_rows_and_no_paper_or_sentence(papers, key):
    rows = table(0, papers)
    rows += rows[:10]
    folds = stratified_folds(rows, 5)
    assert sorted(place for fold in folds for place in fold) == list(range(70))
    groups = [{getattr(rows[place], key) for place in fold} for fold in folds]
    assert len(groups) == 5
    assert sum(map(len, groups)) == len(set().union(*groups))


@pytest.mark.parametrize("seed", range(5))
def test_spare_rows_leave_enough_to_draw(seed):
    rows = table(seed, 20)
    shots = min(Counter(it.label for it in rows).values())
    spare = spare_rows(rows, 5, shots)
    assert min(Counter(it.label for at, it in enumerate(rows) if at not in spare).values()) == shots
