"""gunicorn's settings, for `jurybox serve` and the Procfile alike."""

import os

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
