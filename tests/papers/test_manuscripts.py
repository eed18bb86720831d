import pytest

from citeprompt.papers.paper import Reference

BIB = r"""
@string{j = "Journal"}
@Article{doe, Author = {Doe, Jane and Roe, R. and Poe, P.}, journal = j, year = 1999,
  title = {{C}af\'{e}s \& 50% of R&D}, doi = {10.1000/a\_b}}
@broken{x, title = {never closed
@book{roe:2001, author = "Rick van Roe and {Example Group}", title = "A book", date = {2001-05},
  note = {a}, note = {b}}
"""
DOE = Reference("Cafés & 50% of R&D", 1999, "10.1000/a_b")


def tex(body, preamble=""):
    return (
        f"\\documentclass{{article}}\n{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"
    )


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"As in~\cite{doe}.", "As in «[1]»."),
        (r"As in \cite[p.~5]{ DOE }.", "As in [«1», p. 5]."),
        (r"\Citet*{doe} say so.", "«Doe et al. (1999)» say so."),
        (r"So \citep[see][ch.~2]{doe}.", "So (see «Doe et al., 1999», ch. 2)."),
        (r"So \parencite{roe:2001}.", "So («van Roe and Example Group, 2001»)."),
        (r"\textcite{doe} say so.", "Doe et al. «[1]» say so."),
        (
            r"\emph{Very} \texttt{big} $\alpha$ \unknown{x}\label{y} \cite{doe}.",
            "Very big α x «[1]».",
        ),
        ("Up 5\\% % \\cite{no}\n here \\cite{doe}.\\nocite{no}", "Up 5% here «[1]»."),
        (r"\iffalse \cite{no} \ifx a \fi \else Yes \cite{doe}. \fi", "Yes «[1]»."),
        (r"\begin{verbatim}\cite{no}\end{verbatim}\verb|%| A \cite{doe}.", "A «[1]»."),
        (r"See \url{a%20b} and \cite{doe}.", "See a%20b and «[1]»."),
        (r"\newcommand{\use}[2][We]{#1 use \cite{#2}}\def\x#1{\use{#1}}\x{doe}.", "We use «[1]»."),
        (r"\let\old\cite\renewcommand{\cite}[1]{\old{#1}}A \old{doe}.", "A «[1]»."),
        (r"\def\a{\b}\def\b{\a}\a A \cite{doe}.", "A «[1]»."),
        (r"Text\footnote{Note \cite{doe}.} goes on.", "Note «[1]»."),
        (r"\begin{tabular}{ll}a & b\\ \hline Tool & \cite{doe}\\\end{tabular}", "Tool | «[1]»"),
        (r"\begin{itemize}[x]\item One \item Two \cite{doe}\end{itemize}", "Two «[1]»"),
        ("A lone $ and {\n\nThen \\begin{equation}x\\end{equation} \\cite{doe}.", "Then «[1]»."),
    ],
)
def test_latex_citations(read, cited, body, expected):
    (paper,) = read({"a.tex": tex(body), "refs.bib": BIB})
    assert [text for text, _ in cited(paper)] == [expected]


def test_a_latex_folder(read, cited):
    body = "\\section{Methods}\\input{parts/één}\\include{gone}\\bibliography{lib/refs}"
    (paper,) = read(
        {
            "main.tex": "\ufeff" + tex(body, "\\title{A \\\\ title}").replace("\n", "\r\n"),
            "parts/één.tex": r"\subsection*{Mice}Both \cites[1]{doe}{new}.\includegraphics{plot}",
            "old.tex": r"\cite{no}",
            "lib/refs.bib": BIB,
            "plot.pdf": "%PDF-",
            "main.pdf": "%PDF-",
            "figures/unused.pdf": "%PDF-",
        }
    )
    assert [id for _, id in cited(paper)] == ["doe", "new"]
    assert (paper.title, paper.references) == ("A title", {"doe": DOE})
    assert [(p.heading, p.section) for p in paper.paragraphs] == [("Mice", "methodology")]


@pytest.mark.parametrize(
    ("bbl", "shown"),
    [
        (
            r"\bibitem[{Doe et~al.(1999)Doe, Roe}]{doe} J. Doe. 1999. "
            r"\newblock \href{https://doi.org/10.1000/a}{A tool}. \newblock J.",
            "(«Doe et al., 1999»)",
        ),
        (
            r"\bibitem[\protect\citeauthoryear{Doe, Roe}{Doe}{1999}]{doe} "
            r"\showarticletitle{A tool} \doi{10.1000/a}",
            "(«Doe, 1999»)",
        ),
        (
            r"\bibitem{x} X. \bibitem{doe} J.~Doe, ``A tool,'' "
            r"\emph{J}, pp. 1--2003, 1999. doi:10.1000/a",
            "«[2]»",
        ),
        (
            "\\entry{doe}{article}{}\\name{author}{1}{}{{{}{family={Doe}}}}"
            "\\field{title}{A tool}\\field{year}{1999}\n\\verb{doi}\n\\verb 10.1000/a\n\\endverb",
            "«[1]»",
        ),
    ],
)
def test_bbl(read, cited, bbl, shown):
    (paper,) = read(
        {
            "a.tex": tex(r"So \cite{doe}.", r"\usepackage{biblatex}" * ("\\entry" in bbl)),
            "a.bbl": bbl,
        }
    )
    assert cited(paper) == [(f"So {shown}.", "doe")]
    assert paper.references["doe"] == Reference("A tool", 1999, "10.1000/a")


def test_inline_bibliography_is_not_prose(read):
    item = r"\bibitem{a} Doe J. \newblock A tool. \newblock 1999."
    listed = r"\begin{thebibliography}{9}" + item + r"\end{thebibliography}"
    (paper,) = read({"a.tex": tex(r"So \cite{a}." + listed)})
    assert [p.text for p in paper.paragraphs] == ["So [1]."]
    assert paper.references == {"a": Reference("A tool", 1999)}


def test_nothing_outside_the_folder_is_read(read, tmp_path, caplog):
    (tmp_path / "private.tex").write_text("private")
    (tmp_path / "private.bib").write_text(BIB)
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers" / "link.tex").symlink_to(tmp_path / "private.tex")
    body = rf"\input{{../private}}\input{{{tmp_path}/private}}\input{{link}}\input{{a}}\cite{{doe}}"
    markdown = "---\nbibliography: ../private.bib\n---\n[@doe]"
    for paper in read({"a.tex": tex(body + r"\bibliography{../private}"), "b.md": markdown}):
        assert ([p.text for p in paper.paragraphs], paper.references) == (["[1]"], {})
    assert "read without ../private" in caplog.text


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.tex": tex("{" * 200)}, "nested more than 100"),
        ({"a.tex": tex(r"\def\a#1{" + "#1" * 999 + r"}\a{\a{\a{x}}}")}, "over 8 million"),
        (
            {"a.tex": tex(r"\input{0}")} | {f"{n}.tex": rf"\input{{{n + 1}}}" for n in range(30)},
            "nested",
        ),
        ({"a.tex": tex("é").encode("latin-1")}, "a.tex, line 4: this is not UTF-8"),
        (
            {"a.md": "[@doe]", "a.bib": "é".encode("latin-1")},
            "a.md: a.bib, line 1: this is not UTF-8",
        ),
        ({"a.md": "---\ntitle: a: b\n---\n"}, "a.md, line 2: this is not valid YAML"),
    ],
)
def test_bad_manuscripts_name_their_cause(read, files, cause):
    (failure,) = read(files)
    assert cause in str(failure)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("So[@doe].", ["So («Doe et al., 1999»)."]),
        ("@doe *says* so.", ["«Doe et al. (1999)» says so."]),
        ("Doe et al. [-@doe] say so.", ["«Doe et al. (1999)» say so."]),
        (
            "[see @doe, p. 3;\n@{new}]",
            ["(see «Doe et al., 1999», p. 3; new)", "(see Doe et al., 1999, p. 3; «new»)"],
        ),
        ("a@example.org `@no` \\@no @fig:a <!-- @no -->\n\n```\n@no\n```\n<!--\n\n@no\n-->", []),
        ("<div>\nSo [@doe].", ["So («Doe et al., 1999»)."]),
        ("Text.[^1]\n\n[^1]: @doe", ["«Doe et al. (1999)»"]),
        ("![From @doe](a.png){#fig:a}", ["From «Doe et al. (1999)»"]),
        ("a | b\n--|--\nTool | @doe", ["Tool | «Doe et al. (1999)»"]),
    ],
)
def test_markdown_citations(read, cited, body, expected):
    (paper,) = read({"paper.md": body, "paper.bib": BIB})
    assert [text for text, _ in cited(paper)] == expected


def test_markdown_front_matter_and_sections(read):
    text = "\ufeff---\nTitle: T\ndate: 2 May 2020\nbibliography: [lib/a.bib, b.json]\n...\n"
    text += "# Summary\n@doe\n\n# Methods {#m}\n## Mice\n@csl\n\n# Summary\nEnd."
    csl = '[{"id": "csl", "title": "C", "issued": {"date-parts": [[2003]]}}]'
    (paper,) = read({"a.md": text.replace("\n", "\r\n"), "lib/a.bib": BIB, "b.json": csl})
    assert (paper.title, paper.year) == ("T", 2020)
    assert paper.references == {"doe": DOE, "csl": Reference("C", 2003)}
    assert [p.section for p in paper.paragraphs] == ["introduction", "methodology", "conclusion"]


def test_a_lone_top_heading_is_the_title(read):
    (paper,) = read({"a.md": "# A new method\n## Results\nText."})
    assert (paper.title, paper.paragraphs[0].section) == ("A new method", "results")
