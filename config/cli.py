"""The `jurybox` command, which is also manage.py."""

import os
import sys
from importlib.metadata import version

from config.environment import SetupError


def main() -> None:
    if sys.argv[1:] in (["--version"], ["version"]):  # Django would give its own
        print(version("jurybox"))
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    from django.core.management import execute_from_command_line

    try:
        execute_from_command_line(["jurybox", *sys.argv[1:]])
    except SetupError as error:
        sys.exit(str(error))
