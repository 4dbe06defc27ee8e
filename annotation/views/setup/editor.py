"""The protocol editor's state between two saves, which lives in the form alone."""

import re
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from annotation.protocol.editing import Draft, Values, blank_question, question_name
from annotation.views.setup.controls import TYPES, Controls, FieldControls, GeneralControls, QuestionControls

# Text in quotes is the user's own, so it is matched first and left as it is.
_SETTING = re.compile(r"“[^”]*”|\b(show_if|for_items|collapse_at|min|max|high)\b")


@dataclass(frozen=True)
class Card:
    form: Controls
    summary: str
    focused: bool
    problems: list[str]


def read_draft(data: QueryDict) -> Draft:
    return Draft(
        GeneralControls.read(data, "general"),
        FieldControls.read_all(data, "field"),
        QuestionControls.read_all(data, "question"),
    )


def rearrange(draft: Draft, action: str, new_type: str) -> str:
    """Do what a button such as "up question 2" asks. Returns what should have the focus then."""
    verb, part, place = [*action.split(" "), "", ""][:3]
    rows = draft.fields if part == "field" else draft.questions
    if verb == "add":
        rows.append(_new_field() if part == "field" else _new_question(draft, new_type))
        return f"{part}-{len(rows) - 1}"
    if place not in map(str, range(len(rows))):
        return ""
    row = rows.pop(int(place))
    if verb == "remove":
        return f"add-{part}"
    target = min(max(int(place) + (-1 if verb == "up" else 1), 0), len(rows))
    rows.insert(target, row)
    return f"{part}-{target}"


def editor_context(draft: Draft, focus: str = "", problem: str = "") -> dict[str, Any]:
    problems = problem.splitlines()
    questions = []
    for index, values in enumerate(draft.questions):
        name = question_name(values, index + 1) + ":"
        questions.append(
            Card(
                QuestionControls(initial=values, prefix=f"question-{index}"),
                TYPES.get(values["type"], "").partition(":")[0],
                focus == f"question-{index}",
                [line for line in problems if line.startswith(name)],
            )
        )
    fields = [
        Card(FieldControls(initial=values, prefix=f"field-{index}"), "", focus == f"field-{index}", [])
        for index, values in enumerate(draft.fields)
    ]
    return {
        "general": GeneralControls(initial=draft.general, prefix="general"),
        "fields": fields,
        "questions": questions,
        "types": TYPES,
        "focus": focus,
        "problems": problems,
    }


def with_control_names(message: str) -> str:
    """A message about a protocol, with settings called what the form calls them."""
    controls = QuestionControls.base_fields
    return _SETTING.sub(lambda found: f"“{controls[found[1]].label}”" if found[1] else found[0], message)


def _new_field() -> Values:
    return {"key": "", "kind": "text", "stage": "1"}


def _new_question(draft: Draft, kind: str) -> Values:
    """It goes last, so it takes the last stage. It is about candidates where another question is."""
    per_candidate = any(values["about"] != "item" for values in draft.questions)
    stage = draft.questions[-1]["stage"] if draft.questions else "1"
    return blank_question(kind, about="candidates" if per_candidate else "item", stage=stage)
