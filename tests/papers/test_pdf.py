"""PDFs typeset here in each publisher's manner. The authors and their works are made up."""

import io
import random
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, Frame, PageBreak, PageTemplate, Paragraph

from citeprompt.errors import InputError
from citeprompt.papers.citations import citations_of
from citeprompt.papers.pdf import read_pdf, streams, words

NAMES = ["Alpha", "Bravo", "Müller", "van Delta", "Echo", "Foxtrot"]
TITLES = [
    f"A study of {thing} in small and large collections of scientific text"
    for thing in ("parsing", "tagging", "ranking", "linking", "sorting", "counting")
]
CITED = [[0], [1, 2, 3], [4, 5], [2]]  # by each of the four claims
SECTIONS = ["introduction", "introduction", "methodology", "discussion"]
FILLER = (
    "The samples were kept in a cold room and weighed again on each of the following days. "
    "Nothing in the weights suggests that the order of the samples mattered at all. "
)


def text(content, font="Times-Roman", size=10, **style):
    style = {"leading": size * 1.2, "allowOrphans": 1, **style}
    return Paragraph(content, ParagraphStyle("", fontName=font, fontSize=size, **style))


def heading(content, size=12):
    return text(content, "Helvetica-Bold", size, spaceBefore=10, spaceAfter=4, keepWithNext=1)


def typeset(story, columns=1, line_numbers=0, **options):
    def furniture(canvas, document):
        canvas.setFont("Times-Roman", 10)
        canvas.drawString(72, 760, "Journal of made up results and of other things")
        canvas.drawString(300, 40, str(document.page))
        for row in range(648 // line_numbers if line_numbers else 0):
            canvas.drawRightString(55, 704 - row * line_numbers, str(document.page * 50 + row))

    width, out = 480 / columns, io.BytesIO()
    frames = [Frame(66 + at * width, 72, width - 8, 648) for at in range(columns)]
    template = PageTemplate(frames=frames, onPage=furniture)
    BaseDocTemplate(out, pagesize=(612, 792), pageTemplates=[template], **options).build(story)
    return out.getvalue()


def drawn(*pages, rotation=0):
    """Pages of (x, distance from the top, text[, size[, font]]), drawn in the order given."""
    out = io.BytesIO()
    canvas = Canvas(out, pagesize=(792, 792))
    for page in pages:
        canvas.setPageRotation(rotation)
        canvas.translate(396, 396)
        canvas.rotate(rotation)
        for x, y, content, *style in page:
            size, font = (*style, *(10, "Times-Roman")[len(style) :])
            canvas.setFont(font, size)
            canvas.drawString(x - 396, 396 - y, content)
        canvas.showPage()
    canvas.save()
    return out.getvalue()


def column(x, y, *rows):
    return [(x, y + 12 * at, row) for at, row in enumerate(rows)]


def body(markers, filler=3, **style):
    claims = [
        text(
            f"{FILLER * filler}Claim {letter} was first made elsewhere{marker} {FILLER}",
            **{"firstLineIndent": 12, "alignment": 4, **style},
        )
        for letter, marker in zip(["one", "two", "three", "four"], markers, strict=True)
    ]
    return [
        text("Weighing Samples in a Cold Room", "Helvetica-Bold", 18, spaceAfter=8),
        text("Ann Author<super>1,2</super> and Bo Writer<super>3</super>", spaceAfter=8),
        heading("1 Introduction"),
        *claims[:2],
        heading("2 Methods"),
        heading("2.1 Cold rooms", 10),
        claims[2],
        heading("3 Discussion"),
        claims[3],
    ]


def entries(form, size=9, **style):
    return [
        text(form.format(n=at + 1, a=name, t=title, y=2001 + at, k=name[-3:]), size=size, **style)
        for at, (name, title) in enumerate(zip(NAMES, TITLES, strict=True))
    ]


def by_name(form, between="; "):
    works = [between.join(form.format(a=NAMES[n], y=2001 + n) for n in ns) for ns in CITED]
    return [f" ({group})." for group in works]


def check(data):
    paper = read_pdf(data, "folder/paper.pdf")
    assert [(r.title, r.year) for r in paper.references.values()] == [
        (title, 2001 + at) for at, title in enumerate(TITLES)
    ]
    assert [
        (c.text.split(" was first made elsewhere")[0], c.reference_title, c.section)
        for c in citations_of(paper)
    ] == [
        (f"Claim {letter}", TITLES[at], section)
        for letter, cited, section in zip(
            ["one", "two", "three", "four"], CITED, SECTIONS, strict=True
        )
        for at in cited
    ]
    assert (paper.id, paper.title) == ("paper", "Weighing Samples in a Cold Room")
    return paper


NUMBERS = ["1", "2–4", "5,6", "3"]
SQUARE = [f" [{n}]." for n in NUMBERS]
RAISED = [f".<super>{n}</super>" for n in NUMBERS]
HANGING = {"leftIndent": 14, "firstLineIndent": -14}
VANCOUVER = "{n}. {a} AB, Second C, Third D. {t}. J Made Up. {y};12(3):45–67."
APA = "{a}, A. B., Second, C., &amp; Third, D. ({y}). {t}. <i>Made Up, 12</i>(3), 45–67."
STYLES = {
    "vancouver": (SQUARE, VANCOUVER, HANGING),
    "ieee": (
        [" [1].", " [2]–[4].", " [5], [6].", " [3, p. 7]."],
        "[{n}] A. B. {a} and C. Second, “{t},” in <i>Proc. Made Up</i>, {y}, pp. 1990–1999.",
        HANGING,
    ),
    "elsevier": (
        [m.replace("–", "e") for m in SQUARE],
        "[{n}] A.B. {a}, C. Second, {t}, Made Up 12 ({y}) 45–67.",
        HANGING,
    ),
    "nature": (RAISED, "{n}. {a}, A. B. et al. {t}. <i>Made Up</i> <b>12</b>, 45 ({y}).", HANGING),
    "science": (
        [f" (<i>{n}</i>)." for n in NUMBERS],
        "{n}. A. B. {a}, C. Second, {t}. <i>Made Up</i> 12, 45–67 ({y}).",
        {},
    ),
    "acs": (RAISED, "({n}) {a}, A. B.; Second, C. {t}. <i>Made Up</i> {y}, 12, 45–67.", {}),
    "bmj": (RAISED, "{n} {a} AB, Second C. {t}. <i>Made Up</i> {y};12:45–67.", HANGING),
    "alpha": (
        [" [pha01].", " [avo02, ler03, lta04].", " [cho05, rot06].", " [ler03, Thm. 2]."],
        "[{k}0{n}] Ann B. {a} and Cy Second. {t}. <i>Made Up</i>, 12(3):45–67, {y}.",
        HANGING,
    ),
    "apa": (by_name("{a} et al., {y}"), APA, HANGING),
    "first line indented": (by_name("{a} et al., {y}"), APA, {"firstLineIndent": 14}),
    "gaps": (by_name("{a} et al., {y}"), APA, {"spaceAfter": 5}),
    "flush": (by_name("{a} et al., {y}"), APA, {}),
    "acl": (
        by_name("{a} and Second, {y}"),
        "Ann B. {a} and Cy Second. {y}. {t}. In <i>Proceedings of Made Up 2020</i>.",
        HANGING,
    ),
    "springer": (
        by_name("{a} and Second {y}", ", "),
        "{a} AB, Second C ({y}) {t}. Made Up 12:45–67",
        HANGING,
    ),
    "elife": (
        by_name("<b><i>{a} et al., {y}</i></b>"),
        "<b>{a} AB</b>, Second C, Third D. {y}. {t}. <i>Made Up</i> <b>12</b>:45–67.",
        {"leftIndent": 4, "firstLineIndent": -4},
    ),
    "ijcai": (
        [m.replace("(", "[").replace(")", "]") for m in by_name("{a} et al., {y}")],
        "[{a} et al., {y}] Ann {a}, Cy Second, and Di Third. {t}. In <i>Made Up</i>, {y}.",
        HANGING,
    ),
}


@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize("style", STYLES)
def test_citation_styles(style, columns):
    markers, form, layout = STYLES[style]
    check(typeset([*body(markers), heading("References"), *entries(form, **layout)], columns))


@pytest.mark.parametrize("style", ["vancouver", "nature", "science", "apa", "springer"])
def test_list_with_no_heading(style):
    markers, form, layout = STYLES[style]
    check(typeset([*body(markers, spaceAfter=8), *entries(form, **layout)], 2))


@pytest.mark.parametrize("seed", range(25))
def test_the_result_does_not_depend_on_where_lines_and_pages_break(seed):
    draw = random.Random(seed)
    markers, form, layout = draw.choice(list(STYLES.values()))
    size = draw.choice([9, 9.5, 10, 11])
    story = body(markers, draw.randrange(5, 25), size=size, alignment=draw.choice([0, 4]))
    story += [heading("References"), *entries(form, draw.choice([8, size]), **layout)]
    paper = check(typeset(story, draw.choice([1, 2])))
    assert not any("Journal of made up" in paragraph.text for paragraph in paper.paragraphs)


@pytest.mark.parametrize("style", ["vancouver", "bmj", "apa", "flush"])
def test_double_spaced_manuscript_with_line_numbers(style):
    markers, form, layout = STYLES[style]
    story = [*body(markers, 6, size=12, leading=24, alignment=0), heading("References")]
    paper = check(typeset([*story, *entries(form, 12, leading=24, **layout)], line_numbers=24))
    assert paper.paragraphs[0].text.startswith(FILLER * 6)


@pytest.mark.parametrize("style", ["vancouver", "apa", "gaps", "alpha"])
def test_appendix_after_the_references(style):
    markers, form, layout = STYLES[style]
    story = body(markers)
    story[-2:-2] = [heading("References"), *entries(form, 10, **layout)]
    check(typeset(story, 2))


def test_methods_with_a_list_of_their_own():
    story, listed = body(RAISED), entries(VANCOUVER, **HANGING)
    story[5:5] = [*listed[:4], PageBreak()]
    check(typeset([*story, *listed[4:]], 2))


def test_a_supplement_with_a_list_of_its_own():
    story = [*body(by_name("{a} et al., {y}")), heading("References")]
    listed = entries(APA, **HANGING)
    check(typeset([*story, *listed[:3], heading("Supplementary References"), *listed[3:]]))


def test_powers_isotopes_and_equations_are_not_markers():
    story = body(RAISED)
    story.append(
        text(
            "We used 10<super>5</super> cells on 4 cm<super>2</super> with <super>3</super>H and "
            "found R<super>2</super> in [0, 1], as Eq. (2) and step (3) would have it."
        )
    )
    paper = check(typeset([*story, heading("References"), *entries(VANCOUVER)]))
    marked = [p.text[m.start : m.end] for p in paper.paragraphs for m in p.markers]
    assert marked == NUMBERS


def test_names_years_and_letters():
    story = [
        text(
            "However, Alpha and Bravo (2010a, b) agree with Alpha (2010, p. 3), with Alpha et "
            "al.’s (2010) view and the WHO (2012), but not with others (Nobody et al., 1999; "
            "Zulu, 2001).<super>1</super> It rained there (March, 2010) and in Berlin 2010."
        ),
        heading("References"),
        text("Alpha, A. (2010). Written alone. Made Up Press."),
        text("Alpha, A., &amp; Bravo, B. (2010a). The first of two. Made Up Press."),
        text("Alpha, A., &amp; Bravo, B. (2010b). The second of two. Made Up Press."),
        text("Alpha, A., Echo, E., &amp; Bravo, B. (2010). Written by three. Made Up Press."),
        text("World Health Organization. (2012). A made-up report. Made Up Press."),
    ]
    paper = read_pdf(typeset(story), "x.pdf")
    paragraph = paper.paragraphs[-1]
    assert [
        (paragraph.text[m.start : m.end], *(paper.references[id].title for id in m.reference_ids))
        for m in paragraph.markers
    ] == [
        ("Alpha and Bravo (2010a, b)", "The first of two", "The second of two"),
        ("Alpha (2010, p. 3)", "Written alone"),
        ("Alpha et al.’s (2010)", "Written by three"),
        ("WHO (2012)", "A made-up report"),
        ("Nobody et al., 1999",),
        ("Zulu, 2001",),
    ]
    assert "2001). It rained" in paragraph.text


LEFT = [
    "The first column opens with a well-known and",
    "rather long sentence, which in its turn is inter-",
    "rupted by nothing but the ends of its own lines.",
    "A second one is about a method that is well-",
    "known to all who work in the field, and that",
    "runs on from the foot of this column to the",
]
RIGHT = [
    "head of the next one, where it comes to rest.",
    "The second column has little more to say about",
    "it, but it has to be as long as the first one is,",
    "so that each of its lines has a line beside it",
    "when the two of them are drawn one row at a",
    "time, as some programs are known to draw them.",
]
WHOLE = " ".join(LEFT + RIGHT).replace("inter- ", "inter").replace("well- ", "well-")


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("order", ["by column", "right first", "by row"])
def test_reading_order(order, rotation):
    left, right = column(72, 200, *LEFT), column(320, 200, *RIGHT)
    page = {
        "by column": left + right,
        "right first": right + left,
        "by row": [row for pair in zip(left, right, strict=True) for row in pair],
    }[order]
    paper = read_pdf(drawn(page, rotation=rotation), "x.pdf")
    assert [paragraph.text for paragraph in paper.paragraphs] == [WHOLE]


def test_footnotes_figures_and_captions_do_not_cut_a_sentence():
    footnote, caption = "A footnote is set in smaller type.", "Figure 1: A caption in the same type"
    first = [*column(72, 200, *LEFT), (72, 600, footnote, 8)]
    second = [(72, 180, "Mean Weight", 10, "Helvetica-Bold"), (72, 200, caption)]
    paper = read_pdf(drawn(first, second + column(72, 240, *RIGHT)), "x.pdf")
    assert [(p.heading, p.text) for p in paper.paragraphs] == [
        (None, WHOLE),
        (None, footnote),
        (None, caption),
    ]


def test_drop_capitals_and_loose_accents():
    page = [(72, 212, "T", 30), (91, 200, "he method of Muller is the one"), (156, 200, "¨")]
    page += [(91, 212, "that we use in all that follows"), (72, 224, "from here on.")]
    assert read_pdf(drawn(page), "x.pdf").paragraphs[0].text == (
        "The method of Müller is the one that we use in all that follows from here on."
    )


def test_unnumbered_and_run_in_headings():
    story = [text("A Title of Some Words", size=18), heading("Materials and methods")]
    story += [heading("Animals"), text(FILLER * 2), text(f"<b>Cages.</b> {FILLER}", spaceBefore=6)]
    story += [heading("Results"), text(FILLER * 2), heading("Acknowledgements"), text(FILLER)]
    paragraphs = read_pdf(typeset(story), "x.pdf").paragraphs[1:]  # after the running head
    assert [(p.heading, p.section) for p in paragraphs] == [
        ("Animals", "methodology"),
        ("Cages", "methodology"),
        ("Results", "results"),
        ("Acknowledgements", None),
    ]


def test_own_year_and_doi():
    front = text("Received 1 May 2018; Published: 3 June 2019. https://doi.org/10.5555/own.1")
    paper = read_pdf(typeset([front, *body(SQUARE)]), "x.pdf")
    assert (paper.year, paper.doi) == (2019, "10.5555/own.1")


def test_markers_without_a_list_are_kept_unlinked():
    paper = read_pdf(typeset(body(SQUARE)), "x.pdf")
    assert [m.reference_ids for p in paper.paragraphs for m in p.markers] == [()] * 4


def test_threads_get_the_same_paper():
    data = typeset([*body(RAISED), heading("References"), *entries(VANCOUVER)], 2)
    with ThreadPoolExecutor(8) as pool:
        papers = list(pool.map(read_pdf, [data] * 24, ["paper.pdf"] * 24))
    assert papers == [check(data)] * 24


def test_scanned():
    from PIL import Image
    from reportlab.lib.utils import ImageReader

    out = io.BytesIO()
    canvas = Canvas(out)
    for page in range(3):
        canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 595, 842)
        canvas.drawString(72, 400, "Downloaded from an archive" * (page == 0))
        canvas.showPage()
    canvas.save()
    for data in (out.getvalue(), drawn([])):
        with pytest.raises(InputError, match=r"scan\.pdf: .*scanned.*OCR"):
            read_pdf(data, "scan.pdf")


def test_encrypted():
    from reportlab.lib.pdfencrypt import StandardEncryption

    with pytest.raises(InputError, match="encrypted"):
        read_pdf(typeset(body(SQUARE), encrypt="secret"), "x.pdf")
    only_restricted = StandardEncryption("", ownerPassword="secret", canPrint=0)
    assert read_pdf(typeset(body(SQUARE), encrypt=only_restricted), "x.pdf").paragraphs


def test_fonts_with_no_letters():
    with pytest.raises(InputError, match="fonts don't say"):
        read_pdf(drawn(column(72, 200, *["!#$% &'(*+ ,-./ !#$% &'(*+ ,-./"] * 30)), "x.pdf")


@pytest.mark.parametrize("data", [b"", b"<html>Sign in</html>", b"%PDF-1.7\n1 0 obj"])
def test_damaged(data):
    with pytest.raises(InputError, match=r"x\.pdf: .*damaged"):
        read_pdf(data, "x.pdf")


def test_corrupted_bytes_give_a_paper_or_a_message():
    story = [*body(RAISED, 1), heading("References"), *entries(VANCOUVER)]
    whole, draw = typeset(story, pageCompression=0, invariant=1), random.Random(0)
    for _ in range(150):
        data = bytearray(whole)
        for _ in range(draw.randrange(1, 60)):
            data[draw.randrange(len(data))] = draw.choice(b"0123456789 .-()[]\\\x00\xad\xff")
        try:
            paper = read_pdf(bytes(data), "x.pdf")
        except InputError:
            continue
        assert all(0 <= m.start < m.end <= len(p.text) for p in paper.paragraphs for m in p.markers)


@pytest.mark.parametrize(
    ("limit", "message"),
    [("MAX_PAPER_BYTES", "larger than"), ("MAX_PAGES", "2 pages"), ("MAX_CHARACTERS", "holds")],
)
def test_limits(monkeypatch, limit, message):
    monkeypatch.setattr(words, limit, 1)
    with pytest.raises(InputError, match=message):
        read_pdf(drawn(column(72, 200, *LEFT), column(72, 200, *RIGHT)), "x.pdf")


@pytest.mark.parametrize("filters", [1, 2])
def test_a_small_file_that_unpacks_to_too_much(monkeypatch, filters):
    monkeypatch.setattr(streams, "MAX_UNPACKED_BYTES", 2**20)
    packed = b" " * (2**20 + 1)
    for _ in range(filters):
        packed = zlib.compress(packed)
    whole = drawn(column(72, 200, *LEFT))
    added = b"\n90 0 obj\n<</Filter[%s]%%s>>\nstream\n" % (b"/FlateDecode" * filters)
    with pytest.raises(InputError, match="unpack to over 1 MB"):
        read_pdf(whole + added % b"" + packed + b"\nendstream", "x.pdf")
    picture = whole + added % b"/Subtype /Image" + packed + b"\nendstream"
    assert read_pdf(picture, "x.pdf") == read_pdf(whole, "x.pdf")
