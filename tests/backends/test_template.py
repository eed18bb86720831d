import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citeprompt import Citation, InputError
from citeprompt.backends.context import with_context
from citeprompt.backends.template import Part, load_templates, parse_template
from citeprompt.shipped import shipped

PAPERS = (
    Part(field="text"),
    Part("It has a citation of type", space=" "),
    Part(space=" "),
    Part("."),
)


@pytest.mark.parametrize(
    "text",
    [
        '{"placeholder": "text_a"} It has a citation of type {"mask"}.',
        "[X] It has a citation of type [MASK].",
        "  [x]\u00a0It has a citation of type  [mask].\t",
        "{“placeholder”: “text_a”} It has a citation of type {“mask”}.",
        "{'Placeholder':'Text_A', 'shortenable': True} It has a citation of type { 'mask' }.",
    ],
)
def test_every_spelling_is_the_papers_template(text):
    assert parse_template(text).parts == PAPERS == load_templates("prefix")[0].parts


def test_shipped_templates_load():
    counts = {
        path.stem: len(load_templates(path.stem)) for path in shipped("templates").glob("*.txt")
    }
    assert counts == {
        "prefix": 1,
        "cloze": 1,
        "purpose": 1,
        "section": 1,
        "title": 1,
        "ensemble": 3,
    }


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("[X] It is a citation.", "no mask"),
        ("[X] [MASK] or [MASK]", "2 masks"),
        ("It is [MASK].", "no place for the sentence"),
        ('[X] {"meta": "sektion"} [MASK]', "Did you mean 'section'"),
        ('[X] {"meta": "label"} [MASK]', "no field 'label'"),
        ('[X] {"mask" it', "no partner"),
        ("[X] {__import__('os').abort()} [MASK]", "is not a slot"),
        ('[X] {"soft": "a"} [MASK]', "is not a slot"),
    ],
)
def test_a_bad_template_names_its_line(tmp_path, line, cause):
    path = tmp_path / "t.txt"
    path.write_bytes(f"\ufeff# mine\r\n\r\n{line}\r\n".encode())
    with pytest.raises(InputError, match=rf"t\.txt, line 3: .*{cause}"):
        load_templates(path)


@settings(derandomize=True, max_examples=300, database=None)
@given(st.lists(st.sampled_from([*"{}[]\"':,“” x", "mask", "[X]", "[MASK]", "meta", "text"])))
def test_any_line_is_a_template_or_refused(pieces):
    try:
        template = parse_template("".join(pieces))
    except InputError:
        return
    assert sum(part.is_mask for part in template.parts) == 1


def marked(text, marker, **fields):
    return Citation(text, text.index(marker), text.index(marker) + len(marker), **fields)


@pytest.mark.parametrize(
    ("text", "marker"),
    [
        ("We use it [3], unlike them [4, 5].", "[3]"),
        ("We use it (3), unlike them [4], [5].", "it (3"),  # offsets that miss, as SciCite's may
        (
            "We use it (Aa et al., 2019), unlike them (Bb, 2001; Cc and Dd 2002a).",
            "Aa et al., 2019",
        ),
        ("We  use\nit ( @@CITATION ), unlike them [4–9].", "@@CITATION"),
        ("We use it [Knu84], unlike them (Mu\u0308ller, 2001; Dd, 2002).", "[Knu84]"),
    ],
)
def test_citation_styles_read_alike(text, marker):
    citation = marked(text, marker, heading="2.1 Methods", section="methodology")
    assert with_context(citation) == ("methodology: We use it (@), unlike them (#, #).", 24)


def test_a_bare_sentence_has_no_target():
    assert (
        with_context(Citation("Aa (2019) saw 12 of them in 2005."))[0]
        == "# saw 12 of them in 2005."
    )
