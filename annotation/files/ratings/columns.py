"""Telling which columns hold answers, and to what."""

import re
from collections import Counter
from collections.abc import Collection

from annotation.errors import UserError
from annotation.files.problems import listing
from annotation.files.ratings.cells import is_missing, number_in
from annotation.files.ratings.source import Source, Target, split_at_question


def question_columns(source: Source, labels: dict[int, str]) -> dict[int, Target]:
    """For a file with a column for each question: the question, and maybe the system, of each."""
    chosen = source.chosen(labels)
    source.table.require_distinct(chosen)
    protocol, name = source.protocol, source.table.name
    if not chosen:
        raise UserError(
            f"{name} has no column with answers. Its columns: {listing(source.table.columns, 12)}."
        )
    targets = {}
    for index, given in chosen.items():
        if target := given or target_of(source, labels[index]):
            targets[index] = target
    if len(chosen) == 1 and not any(chosen.values()) and (source.options.question or not targets):
        targets = dict.fromkeys(chosen, Target(source.only_question()))
    if protocol and not targets:
        raise UserError(
            f"No column of {name} is named after a question. Pair them with --answer-column COLUMN=QUESTION. "
            f"Columns: {listing(labels[index] for index in chosen)}. Questions: {listing(protocol.by_key)}."
        )
    source.leave_out([index for index in chosen if index not in targets], "that no question is named after")
    pairs = [
        source.table.columns[index] + ("" if labels[index] == target.question else f" (as {target.question})")
        for index, target in targets.items()
    ]
    source.how.append(f"Answers are in {listing(pairs, 12)}.")
    return targets


def target_of(source: Source, label: str) -> Target | None:
    """The question that a column is named after: by its key, with a system behind it, or by its prompt."""
    if source.protocol is None:
        return Target(label)
    for question in source.protocol.questions:
        if label.casefold() == question.prompt.casefold():
            return Target(question.key)
    target = split_at_question(label, list(source.protocol.by_key))
    if target is None or target.item:
        return None
    return None if target.system and not source.protocol.by_key[target.question].per_candidate else target


def unlike_the_rest(source: Source, columns: Collection[int]) -> list[int]:
    """Among columns that should all hold answers to one question, those that plainly hold something else.

    That is words among columns of numbers, numbers mostly far beyond all others, or prose among labels.
    """
    values = {
        index: Counter(text for row in source.table.rows if not is_missing(text := row.cells[index].strip()))
        for index in columns
    }
    values = {index: counts for index, counts in values.items() if counts}
    numbers = {
        index: Counter({n: count for text, count in counts.items() if (n := number_in(text)) is not None})
        for index, counts in values.items()
    }
    numeric = [
        index
        for index, counts in values.items()
        if 2 * sum(count for text, count in counts.items() if number_in(text) is not None) > counts.total()
    ]
    if len(numeric) * 2 > len(values) and len(numeric) >= 2:
        return sorted({*values.keys() - set(numeric), *_out_of_range({i: numbers[i] for i in numeric})})
    # Labels recur from column to column; a text, a name or an age is found in one column alone.
    shared = Counter(text for counts in values.values() for text in {each.casefold() for each in counts})
    alone = [
        index for index, counts in values.items() if all(shared[text.casefold()] == 1 for text in counts)
    ]
    odd = [index for index in alone if len(values[index]) > 1 or re.search(r"\s.*\s.*\s", min(values[index]))]
    return odd if len(values) - len(alone) >= 2 else []


def _out_of_range(numbers: dict[int, Counter[float]]) -> list[int]:
    if len(numbers) < 4:
        return []
    lows = sorted(min(counts) for counts in numbers.values())
    highs = sorted(max(counts) for counts in numbers.values())
    # The second most extreme column sets the range, so that the odd one does not widen it.
    low, high = lows[1], highs[-2]
    span = max(high - low, 4)
    return [
        index
        for index, counts in numbers.items()
        if len(counts) > 1
        and sum(not low - span <= number <= high + span for number in counts) * 2 > len(counts)
    ]
