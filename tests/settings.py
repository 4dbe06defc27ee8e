"""The product's settings, with a throwaway data folder and fast password hashing."""

import atexit
import os
import shutil
import tempfile

os.environ["JURYBOX_DATA"] = tempfile.mkdtemp(prefix="jurybox-test-")
atexit.register(shutil.rmtree, os.environ["JURYBOX_DATA"], ignore_errors=True)
for name in ("JURYBOX_URL", "REDIS_URL", "OPENAI_BASE_URL", "OPENAI_API_KEY", "EMAIL_URL"):
    os.environ.pop(name, None)
os.environ.setdefault("SECRET_KEY", "only-for-tests")

from config.settings import *  # noqa: E402, F403
from config.settings import DATA_DIR, DATABASES  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if "DATABASE_URL" not in os.environ:
    # A file, as in production: threads and locks behave differently on an in-memory database.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
