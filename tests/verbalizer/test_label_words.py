import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citeprompt.errors import InputError
from citeprompt.scheme import Label, Scheme, load_scheme
from citeprompt.verbalizer.label_words import load_label_words, save_label_words

SCHEME = load_scheme("scicite")
WORDS = {
    "background": ["background", "prior work"],
    "method": ["method", "naïve"],
    "result": ["result", "NA"],
}
LINES = "background,prior work\nmethod,naïve\nresult,NA\n"


@pytest.fixture
def read(tmp_path):
    def call(content, name="my wörds.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_label_words(path, SCHEME)

    return call


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        "My label words,,\n\n" + LINES,
        "\ufeff" + LINES.replace("\n", "\r\n"),
        LINES.replace(",", ";"),
        LINES.replace(",", "\t"),
        LINES.replace(",", " , ,").replace("\n", ",,\n\n,,,\n"),
        '"background","prior work"\n“method”, “naïve”\n"result,NA"',
        "background,prior work,background\nmethod,naïve,naïve\nresult,NA",
        "result,NA\nbackground,prior work\nmethod,naïve",
        "Result: result, NA\nBACKGROUND : background, prior work\nmethod:method,naïve",
        json.dumps(WORDS),
        json.dumps([WORDS]),
        json.dumps({"format_version": 1, **WORDS}),
        json.dumps({f" {k.upper()}": ["", *v, None, v[0]] for k, v in reversed(WORDS.items())}),
        json.dumps({label: ", ".join(words) for label, words in WORDS.items()}),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_words(read, content):
    assert list(read(content).items()) == list(WORDS.items())


def test_lines_without_label_names_follow_the_schemes_order(read):
    words = read("history\ntool,result\nfinding")
    assert words == {"background": ["history"], "method": ["tool", "result"], "result": ["finding"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "0 lines of words"),
        ("other\n" + LINES, "4 lines of words"),
        ("background,method,result\na,b,c\nd,e,f", "line 1: the labels head columns"),
        ("a\nb", "2 lines of words.*3 labels"),
        ("history\nresult,gain\ntool", "line 2: this line stands for 'method'"),
        ("background: a\nmethods: b\nresult: c", "line 2: 'methods'.*Did you mean 'method'"),
        ("background: a\nmethod:\nresult: c", "line 2: 'method' has 0 words"),
        ("a\nb\n" + "c" * 200, "line 3: .* is no word"),
        (LINES.encode("cp1252"), "line 2: this is not UTF-8"),
        ('{"background": ["a"],\n"method" ["b"]}', "line 2: this is not valid JSON"),
        ('{"background": ["a"], "method": ["b"]}', "no words for result"),
        ('{"method": ["a"], "method": ["b"]}', "'method' stands twice"),
        ('{"method": [["a"]]}', "must be a list"),
        ('{"method": ["\\ud800"]}', "is no word"),
        ('[["a"], ["b"], ["c"]]', "one JSON object"),
        ("[" * 100_000, "nested too deeply"),
        ('{"format_version": 2, "labels": {}}', "format version 2"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_files_are_refused_by_name(read, content, message):
    with pytest.raises(InputError, match=f"my wörds.txt.*{message}"):
        read(content)


def test_built_in_names():
    assert load_label_words("SciCite", SCHEME)["method"][:3] == ["method", "technique", "procedure"]
    with pytest.raises(InputError, match="'Extends' is not a label of the scheme scicite"):
        load_label_words("acl-arc", SCHEME)
    with pytest.raises(InputError, match="Did you mean 'scicite'"):
        load_label_words("scicit", SCHEME)


def test_what_is_saved_is_what_openprompt_reads(tmp_path):
    save_label_words(WORDS, tmp_path / "words.json")
    save_label_words(WORDS, tmp_path / "words.txt")
    assert json.loads((tmp_path / "words.json").read_bytes()) == WORDS
    assert (tmp_path / "words.txt").read_text("utf-8") == LINES


def test_what_a_form_cannot_hold_is_not_saved(tmp_path):
    with pytest.raises(InputError, match="can't hold 'a, b'"):
        save_label_words({"x": ["a, b"]}, tmp_path / "words.txt")
    with pytest.raises(InputError, match=r"\.json or \.txt"):
        save_label_words(WORDS, tmp_path / "words.xlsx")
    assert not list(tmp_path.iterdir())


def test_an_anchor_may_be_another_labels_name(tmp_path):
    scheme = Scheme("odd", (Label("compare", ("result",)), Label("result", ("finding",))))
    words = {"compare": ["result", "versus"], "result": ["finding"]}
    save_label_words(words, tmp_path / "words.txt")
    assert load_label_words(tmp_path / "words.txt", scheme) == words


_WORD = st.text('abé ,;:"“{[\t', min_size=1, max_size=4).filter(lambda word: word == word.strip())


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.fixed_dictionaries(dict.fromkeys(WORDS, st.lists(_WORD, min_size=1, unique=True))),
    st.sampled_from([".json", ".txt"]),
)
def test_whatever_is_saved_loads_unchanged(tmp_path_factory, words, ending):
    path = tmp_path_factory.getbasetemp() / f"round-trip{ending}"
    try:
        save_label_words(words, path)
    except InputError:
        assert ending == ".txt"
    else:
        assert load_label_words(path, SCHEME) == words


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from([*WORDS, *'{}[]",:\n a\0', "null", "1"])).map("".join))
def test_any_text_gives_words_or_a_message(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "fuzz.txt"
    path.write_text(text)
    try:
        words = load_label_words(path, SCHEME)
    except InputError:
        return
    assert list(words) == SCHEME.names
    assert all(words.values())


@pytest.mark.parametrize(
    ("name", "sizes"), [("scicite", [200, 209, 182]), ("acl-arc", [200, 281, 545, 153, 396, 245])]
)
def test_the_papers_own_lists(shared, name, sizes):
    words = load_label_words(shared / "published-verbalizers" / f"{name}.txt", load_scheme(name))
    assert [len(listed) for listed in words.values()] == sizes
