"""The eight sections of a paper, and how authors' headings map to them."""

import re
from functools import lru_cache

SECTIONS = (
    "introduction",
    "related work",
    "motivation",
    "methodology",
    "evaluation",
    "results",
    "discussion",
    "conclusion",
)
SUBHEADING = "::"  # joins a heading to its parent's, as in S2ORC

# Words that name a section outright. The one that comes first in the heading decides.
_NAMED = {
    "introduction": r"\bintro(?:duction|ducción|dução)?\b|^i ?ntroduction",
    "related work": r"\b(?:related|previous|prior|earlier|existing|past) "
    r"(?:\w+ ){0,2}?(?:works?|research|stud(?:y|ies)|literature|approach(?:es)?|methods|art)\b|"
    r"\bliterature\b(?! search)|^(?:\w+ )?backgrounds?\b(?! (?:noise|subtraction|correction))|"
    r"^state of the art$|^preliminaries$",
    "motivation": r"\bmotivati(?:ons?|ng examples?)\b",
    "methodology": r"\bmethod(?:s|olog(?:y|ies)|ological)?\b|^materials?\b|"
    r"^experimental(?: (?:procedures?|section))?$",
    "evaluation": r"\bevaluations?\b|\bexperiment(?:s|ation|al(?! (?:\w+ )?results?))?\b",
    "results": r"\bresults?\b|^findings$",
    "discussion": r"\bdiscussions?\b",
    "conclusion": r"\bconclu(?:sions?|ding)\b|\bfuture (?:works?|directions?|research)\b|"
    r"^(?:summary|outlook|final remarks|summary and outlook)$",
}
# Words that only suggest one, and so count when no heading above names a section.
_SUGGESTED = {
    "methodology": r"\b(?:approach(?:es)?|models?|algorithms?|framework|architecture|procedures?|"
    r"implementation|participants|subjects|study design|data collection|"
    r"statistical analys[ie]s|data analys[ie]s|statistics)\b",
    "evaluation": r"\b(?:set ?up|baselines?|data ?sets?|metrics)\b",
    "discussion": r"\b(?:limitations|error analysis|implications)\b",
}
_TABLES = [
    {section: re.compile(pattern) for section, pattern in table.items()}
    for table in (_NAMED, _SUGGESTED)
]
_NUMBER = re.compile(r"^\s*(?:(?:\d+|[ivx]+|[a-z])[.)]\s*|(?:\d+|[ivx]+)\s+|\d+)+")
_LONGEST = 300  # characters of a heading that are looked at


@lru_cache(maxsize=8192)
def section_of(*headings: str | None) -> str | None:
    """The section that a heading stands for, given with its parents first; None if it has none.

    The outermost heading that names a section wins: "Evaluation metrics" under "Methods" is
    methodology. A section's own name maps to itself.
    """
    parts = [
        " ".join(re.findall(r"[^\W_]+", _NUMBER.sub("", part[:_LONGEST].lower())))
        for heading in headings
        for part in (heading or "").split(SUBHEADING)
    ]
    for table in _TABLES:
        for depth, part in enumerate(parts):
            found = [(m.start(), name) for name, rule in table.items() if (m := rule.search(part))]
            if not found:
                continue
            section = min(found)[1]
            # Computer scientists put their results and discussion under "Experiments".
            inner = section_of(*parts[depth + 1 :]) if section == "evaluation" else None
            return inner if inner in ("results", "discussion") else section
    return None
