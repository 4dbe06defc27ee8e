"""For a load balancer or a monitor."""

from django.db import Error
from django.http import HttpRequest, JsonResponse

from annotation.models import Study


def alive(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


def ready(request: HttpRequest) -> JsonResponse:
    """Whether a rating can be taken. That needs the database, and not Redis."""
    try:
        Study.objects.first()
    except Error:
        return JsonResponse({"status": "the database is unreachable or not migrated"}, status=503)
    return JsonResponse({"status": "ok"})
