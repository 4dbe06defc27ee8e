"""gunicorn's settings, for `jurybox serve` and the Procfile alike."""

import gc
import os
from typing import Any

wsgi_app = "config.wsgi:application"
workers = int(os.environ.get("WEB_CONCURRENCY", "2"))
# Threads, so that a browser's idle connection or a long download holds up nobody.
worker_class = "gthread"
threads = 4
preload_app = True
graceful_timeout = 20
keepalive = 95
loglevel = "warning"
# No access log: the paths of personal links are secrets.
accesslog = None
control_socket_disable = True


def when_ready(server: Any) -> None:
    """Runs before the workers are forked, so each has its views loaded when the first rater comes."""
    from django.urls import reverse

    from config.garbage import collect_less_often

    collect_less_often()
    reverse("home")
    gc.freeze()


def on_starting(server: Any) -> None:
    """gunicorn's own errors name the request's address too."""
    from config.logs import DiscreetFormatter

    for handler in server.log.error_log.handlers:
        handler.setFormatter(DiscreetFormatter())
