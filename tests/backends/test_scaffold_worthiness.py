import pytest

from citeprompt.backends.scaffold.worthiness import without_markers, worthiness_rows
from citeprompt.papers.paper import Marker, Paper, Paragraph


@pytest.mark.parametrize(
    "marker",
    [
        " [3]",
        "[3]",
        " [2, 5–7]",
        " [2], [4]",
        " (14, 15)",
        " (Smith et al., 2019)",
        " ( Smith , 2000 ; Jones and Lee , 2001a )",
        " (e.g., Smith, 2000)",
        " (see Smith & Lee, 2000, for a review)",
    ],
)
@pytest.mark.parametrize(
    "frame", ["Sleep helps{}.", "Sleep{}, we find, helps{} .", "Sleep{} helps."]
)
def test_a_marker_leaves_no_gap(frame, marker):
    plain = frame.format("", "")
    assert without_markers(frame.format(marker, marker), True) == plain.replace(" .", ".")
    assert without_markers(plain, False) == plain.replace(" .", ".")


@pytest.mark.parametrize(
    "text",
    [
        "Smith et al. (2019) show that sleep helps.",
        "[3] shows that sleep helps.",
        "We measure sleep as in [3].",
        "Following (Smith, 2000), we measure sleep.",
        "Smith et al. [3] measure sleep.",
        "Sleep helps [3] (WHO report 2000).",
        "Sleep helps.12",
        "…that sleep helps [3].",
    ],
)
def test_a_sentence_that_would_give_itself_away_is_left_out(text):
    assert without_markers(text, True) is None
    assert without_markers(text, False) is None


def test_other_brackets_and_numbers_stay():
    text = "Sleep (REM) helps [3] at p < .05."
    assert without_markers(text, True) == "Sleep (REM) helps at p < .05."


def test_a_paper_gives_as_many_plain_sentences_as_citing_ones():
    text = "Sleep helps [Smi00]. We test it. We test it. We test it."
    paper = Paper("paper", (Paragraph(text, markers=(Marker(12, 19, ("b0",)),)),))
    rows = [(row.text, row.label) for row in worthiness_rows(paper)]
    assert rows == [("Sleep helps.", "citing"), ("We test it.", "plain")]
