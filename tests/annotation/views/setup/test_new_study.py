import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotation.models import Study
from annotation.protocol import dump_protocol, load_template
from tests.support.builders import make_user

URL = "/new-study/"


def test_a_study_from_a_template_is_its_maker_s_draft_under_a_free_name(client, db):
    client.force_login(make_user("maker"))
    form = {"template": "counter-speech", "title": "Réplies, 2nd round"}
    assert client.post(URL, form).url == "/studies/replies-2nd-round/"
    assert client.post(URL, form | {"sample": "on"}).url == "/studies/replies-2nd-round-2/"
    assert client.post(URL, form | {"title": "反论"}).url == "/studies/study/"
    plain, sampled, _ = Study.objects.order_by("pk")
    assert (plain.status, plain.title, plain.plan.raters_per_item) == ("draft", "Réplies, 2nd round", 2)
    assert list(plain.memberships.values_list("user__username", "role")) == [("maker", "owner")]
    assert (plain.items.count(), sampled.items.count()) == (0, 8)


def test_a_study_from_a_protocol_file(signed_in):
    file = SimpleUploadedFile("p.yaml", dump_protocol(load_template("pairwise")).encode())
    assert signed_in.post(URL, {"protocol": file, "slug": "new"}).url == "/studies/new/"
    assert Study.objects.get().protocol.model_dump() == load_template("pairwise").model_dump()


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({}, "Choose a template"),
        ({"template": "nothing"}, "There is no template “nothing”"),
        ({"template": "pairwise", "slug": "study"}, "There is a study “study” already"),
        ({"template": "pairwise", "slug": "two words"}, "cannot be a study’s short name"),
        ({"protocol": SimpleUploadedFile("p.yaml", b"title: [")}, "not valid YAML"),
    ],
)
def test_a_refusal_says_why_and_keeps_the_title(signed_in, study, form, message):
    page = signed_in.post(URL, form | {"title": "Kept"})
    assert (page.status_code, Study.objects.count()) == (422, 1)
    assert message in page.text and 'value="Kept"' in page.text


def test_an_account_that_only_rates_makes_no_study(client, db):
    client.force_login(make_user("rater", is_staff=False))
    assert client.post(URL, {"template": "pairwise"}).status_code == 403


def test_the_checklist_follows_the_set_up_and_then_goes(signed_in):
    home = signed_in.post(URL, {"template": "pairwise", "slug": "s", "sample": "on"}).url

    def next_step():
        steps = signed_in.get(home).context["steps"]
        return steps and steps["next"]

    assert next_step() == "questions"
    signed_in.get(home + "questions/")
    assert next_step() == "trial"
    signed_in.get(reverse("study-try", args=["s"]))
    assert next_step() == "raters"
    Study.objects.get().raters.create(name="first")
    assert next_step() == "launch"
    assert signed_in.post(home + "settings/status/", {"status": "open", "to_progress": "1"}).url == home
    assert next_step() is None
