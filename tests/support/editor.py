"""Protocols and forms for the tests of setting up."""

from html.parser import HTMLParser

from annotation.protocol import parse_protocol


def edited(protocol, key=None, **changes):
    """The protocol with other settings, or with other settings of the question `key`."""
    data = protocol.model_dump(exclude_defaults=True)
    for question, written in zip(protocol.questions, data["questions"], strict=True):
        written |= {"type": question.type} | (changes if question.key == key else {})
    return parse_protocol(data if key else data | changes)


def asking(*questions, **settings):
    questions = [{"key": "q", "prompt": "Well?", **question} for question in questions]
    return parse_protocol({"format": 1, "title": "A study", "questions": questions, **settings})


class _Form(HTMLParser):
    def __init__(self, form_id):
        super().__init__()
        self.form_id, self.inside, self.values, self.select, self.area = form_id, False, {}, None, None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name = given.get("name")
        if tag == "form":
            self.inside = given.get("id") == self.form_id
        elif not self.inside:
            return
        elif tag == "input" and (given.get("type") != "checkbox" or "checked" in given):
            self.values[name] = given.get("value", "on" if "checked" in given else "")
        elif tag == "select":
            self.select = name
        elif tag == "option" and ("selected" in given or self.select not in self.values):
            self.values[self.select] = given["value"]
        elif tag == "textarea":
            self.area = name

    def handle_data(self, text):
        if self.area:
            self.values[self.area] = text.removeprefix("\n").replace("\n", "\r\n")
            self.area = None


def form_values(response, form_id="protocol"):
    """What a browser without JavaScript would send from this form of the page."""
    form = _Form(form_id)
    form.feed(response.text)
    return form.values
