"""Files for tests of the readers, and a protocol with every question type."""

import csv
import io
import json

EVERY_TYPE = """
format: 1
title: Every type
fields: [topic]
reference: original
questions:
  - {key: quality, type: scale, about: candidates, prompt: How good, min: -2, max: 2, cannot_judge: true}
  - {key: change, type: slider, about: rewrites, prompt: How changed, min: -1, max: 1, step: 0.1}
  - {key: tone, type: choice, prompt: Tone, options: ["+1", "NA", "calm"]}
  - {key: faults, type: multi, prompt: Faults, options: [long, "vague, or worse", rude], optional: true}
  - {key: best, type: pick, prompt: Best, tie: true}
  - {key: order, type: rank, prompt: Order}
  - {key: comment, type: text, prompt: Comment, optional: true}
  - {key: reasons, type: texts, prompt: Reasons}
"""


def as_csv(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def as_xlsx(*sheets, change=None):
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"Sheet{number}")
        for row in rows:
            sheet.append(row)
    if change:
        change(book.worksheets[0])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def as_json(value):
    return json.dumps(value).encode()


def as_jsonl(rows):
    return "".join(json.dumps(record) + "\n" for record in records(rows)).encode()
