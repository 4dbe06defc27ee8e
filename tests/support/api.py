"""Calling the REST API as its clients do: with a token, and with no cookie."""

import json

from django.test import Client

from evaluation.api.tokens import create_token


class Caller:
    def __init__(self, token):
        self.token = token
        self.client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"})

    def send(self, method, path, body=None):
        data = body if isinstance(body, (str, bytes)) else "" if body is None else json.dumps(body)
        address = path if path.startswith("http") else f"/api/v1/{path}"
        return self.client.generic(method, address, data, "application/json")

    def __call__(self, method, path, body=None, *, status=200):
        """The answer's JSON. For a refusal, its error, which must have the one shape."""
        response = self.send(method, path, body)
        assert response.status_code == status, response.content
        if status >= 400:
            assert response.json().keys() == {"error"}
            assert response.json()["error"].keys() == {"code", "message", "fields"}
            return response.json()["error"]
        return response.json() if response.content else None

    def rows(self, path):
        while path:
            page = self("GET", path)
            yield from page["results"]
            path = page["next"]


def caller_for(user):
    return Caller(create_token(user, "test"))


def answers_to(item, value=2):
    """For an item of the triplet template."""
    return {
        question["key"]: dict.fromkeys(question["subjects"], first_value(question, value))
        for question in item["questions"]
    }


def first_value(question, point):
    if question["type"] == "pick":
        return question["among"][0]
    return {"scale": point, "text": "Words."}[question["type"]]
