"""Rated studies and small documents for tests of reports."""

import random
from collections import defaultdict

from annotation.protocol import load_template
from annotation.tidy import AnswerRow, to_frame
from evaluation.reporting.assembly import Sieve, assemble
from evaluation.reporting.options import Options

SYSTEMS = ("original", "alpha", "beta")


def triplet_rows(items=6, raters=("ann", "bo", "cy"), systems=SYSTEMS, **columns):
    """Simulated answers to the triplet questions, in which later systems score higher."""
    for item in map(str, range(1, items + 1)):
        for rater in raters:
            rng = random.Random(f"{item} {rater}")
            for question in ("effectiveness", "clarity", "consistency"):
                for place, system in enumerate(systems):
                    if (question, system) != ("consistency", "original"):
                        value = min(5, 1 + place + rng.randint(0, 2))
                        yield AnswerRow(item, rater, question, system, value, **columns)
            yield AnswerRow(item, rater, "favorite", "", rng.choice(systems), **columns)


def make_document(rows, protocol=None, *, excluded=None, options=None, **facts):
    sieve = Sieve(options or Options(), excluded)
    return assemble(
        to_frame(sieve.sift(rows)), sieve, protocol or load_template("argument-triplets"), **facts
    )


def store_rows(study, rows):
    """Store tidy rows as ratings of the study's items."""
    from annotation.models import Rating

    answers = defaultdict(lambda: defaultdict(dict))
    for row in rows:
        key = (row.item, row.rater, row.kind, row.cohort, row.status, row.repeat)
        answers[key][row.question][row.system] = {"outcome": row.outcome} if row.value is None else row.value
    items = {item.external_id: item for item in study.items.all()}
    raters = {
        (name, kind): study.raters.get_or_create(name=name, kind=kind)[0]
        for name, kind in dict.fromkeys(key[1:3] for key in answers)
    }
    return Rating.objects.bulk_create(
        Rating(
            study=study,
            item=items[item],
            rater=raters[name, kind],
            version=study.version,
            source="import",
            cohort=cohort,
            status=status,
            repeat=repeat,
            answers=given,
        )
        for (item, name, kind, cohort, status, repeat), given in answers.items()
    )
