"""Values of the wrong kind where the schema cannot say what is right, so that schemathesis does not reach."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.protocol import load_template
from evaluation.metrics.registry import OPTIONS
from generation.runs.registry import GENERATORS
from tests.support.api import caller_for
from tests.support.builders import make_study

ODD = [None, "", True, -1, 10**400, [[]], [{"a": None}], {"a": 1}]
INPUTS = {
    "opinions": ("opinion-sets", {"statement": "Cats are best."}, {}),
    "rewrites": ("argument-triplets", {"id": "1", "original": "Cats are best."}, {"audience": "liberal"}),
    "counter-speech": ("counter-speech", {"id": "1", "hate_speech": "Cats are bad."}, {}),
    "stances": ("stance-plausibility", {"topic": "Cats?", "person": "p", "age": 30, "stance": "yes"}, {}),
}


def server_errors(api, method, path, bodies):
    return [str(body)[:300] for body in bodies if api.send(method, path, body).status_code >= 500]


@pytest.mark.parametrize("name", GENERATORS)
def test_odd_options_of_a_generator(admin, name, model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model_server.url)
    template, record, needed = INPUTS[name]
    make_study(protocol=load_template(template), items=0)
    api, path = caller_for(admin), "studies/study/jobs/generate/"
    body = {"generator": name, "models": ["m"], "records": [record], "options": needed}
    fields = GENERATORS[name].form.base_fields
    bodies = [body | {"options": needed | {field: odd}} for field in fields for odd in ODD]
    api("POST", path, body, status=202)
    assert server_errors(api, "POST", path, bodies) == []


def test_odd_options_of_metrics(api):
    bodies = [{"metrics": ["bleu"], "options": {name: odd}} for name in OPTIONS for odd in ODD]
    assert server_errors(api, "POST", "studies/study/jobs/score/", bodies) == []


def test_odd_cells(api):
    item = {"id": "new", "cohort": "", "batch": "b", "original": "A.", "alpha": "B.", "meta.x": 1}
    rating = {"item": "1", "rater": "x", "question": "clarity", "system": "alpha", "value": 2, "repeat": 1}
    for path, row in [("items", item), ("ratings", rating | {"position": 1, "seconds": 1})]:
        bodies = [{"records": [row | {column: odd}]} for column in row for odd in ODD]
        assert server_errors(api, "POST", f"studies/study/{path}/", bodies) == []


def test_odd_numbers_dates_and_files(api):
    bodies = [{"plan": {"human_share": odd}} for odd in ("nan", 10**400)]
    bodies += [{"deadline": odd} for odd in ("0001-01-01T00:00+23:00", "9999-12-31T23:59-23:00")]
    assert server_errors(api, "PATCH", "studies/study/", bodies) == []
    bodies = [{"difference": "nan"}, {"epsilon": "inf"}, {"column": "0", "value": ""}]
    assert server_errors(api, "POST", "studies/study/reports/", bodies) == []
    for fields in ({"encoding": "hex"}, {"sheet": "x"}, {"batch": "\x00"}, {"records": "[]"}):
        sent = {"file": SimpleUploadedFile("a" * 300 + ".csv", b"id\n\xff\x00"), **fields}
        assert api.client.post("/api/v1/studies/study/items/", sent).status_code == 422
    broken = api.client.generic("POST", "/api/v1/studies/study/items/", "x", "multipart/form-data")
    assert broken.json()["error"]["code"] == "malformed"
