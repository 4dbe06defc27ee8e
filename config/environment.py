"""What the environment says about where data lives and how the site is reached."""

import os
import secrets
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

import dj_database_url

# Without these, a host that has vanished would hold each request for many minutes.
_POSTGRESQL_PATIENCE = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "keepalives_count": 3,
}


class SetupError(Exception):
    """The environment cannot work. Not ImproperlyConfigured, which Django hides from commands."""


def data_dir() -> Path:
    return Path(os.environ.get("JURYBOX_DATA") or "jurybox-data").expanduser().resolve()


def public_url() -> SplitResult:
    text = os.environ.get("JURYBOX_URL") or "http://127.0.0.1:8000"
    url = urlsplit(text.rstrip("/"))
    if url.scheme not in ("http", "https") or not url.hostname or url.path:
        raise SetupError(f"JURYBOX_URL must look like https://rate.example.org, not “{text}”.")
    return url


def database(folder: Path) -> dict[str, Any]:
    if url := os.environ.get("DATABASE_URL"):
        if not url.startswith(("postgres://", "postgresql://")):
            raise SetupError("DATABASE_URL must start with postgres://. Leave it unset to use SQLite.")
        try:
            server = dj_database_url.parse(url, conn_max_age=600, conn_health_checks=True)
        except ValueError:
            raise SetupError("DATABASE_URL cannot be read. Percent-encode any special character.") from None
        return {**server, "OPTIONS": {**_POSTGRESQL_PATIENCE, **server.get("OPTIONS", {})}}
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": folder / "jurybox.sqlite3",
        "CONN_MAX_AGE": 600,
        "OPTIONS": {
            # FULL makes an acknowledged rating survive a power cut. IMMEDIATE makes writers queue
            # at the start of a transaction, where they can wait, not fail in its middle.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
            "transaction_mode": "IMMEDIATE",
            "timeout": 25,
        },
    }


def mail_server() -> dict[str, Any]:
    """EMAIL_URL: smtp:// is plain, smtp+tls:// uses STARTTLS and smtps:// is TLS from the start."""
    url = urlsplit(os.environ.get("EMAIL_URL", ""))
    usual_ports = {"smtp": 25, "smtp+tls": 587, "smtps": 465}
    try:
        port = url.port or (usual_ports[url.scheme] if url.geturl() else 25)
    except (KeyError, ValueError):
        raise SetupError("EMAIL_URL must look like smtp+tls://user:password@mail.example.org:587.") from None
    return {
        "host": url.hostname or "",
        "port": port,
        "user": unquote(url.username or ""),
        "password": unquote(url.password or ""),
        "scheme": url.scheme,
    }


def secret_key(folder: Path) -> str:
    """SECRET_KEY, or on a laptop a key that is made once, with the data folder."""
    given = os.environ.get("SECRET_KEY")
    if os.environ.get("DYNO") and not os.environ.get("DATABASE_URL"):  # Heroku and hosts like it set DYNO
        raise SetupError("DATABASE_URL must be set on this host, which wipes its disks and SQLite with them.")
    if os.environ.get("DATABASE_URL"):
        if not given:
            raise SetupError("SECRET_KEY must be set when DATABASE_URL is. Use 50 or more random characters.")
        return given
    path = folder / "secret-key"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not given and not path.exists():
            _create_whole(path, secrets.token_urlsafe(50))
        return given or path.read_text()
    except OSError as error:
        raise SetupError(f"The data folder {folder} cannot be used: {error.strerror}.") from None


def _create_whole(path: Path, text: str) -> None:
    # Under a lock and by renaming, so that two first commands agree on one complete key.
    from filelock import FileLock

    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            os.replace(file.name, path)
