"""The `jurybox` command, which is also manage.py."""

import os
import sys

from config.environment import SetupError
from config.garbage import collect_less_often


def main() -> None:
    if sys.argv[1:] in (["--version"], ["version"]):  # Django would give its own
        from importlib.metadata import version

        print(version("jurybox"))
        return
    collect_less_often()
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    from django.core.management import execute_from_command_line

    try:
        execute_from_command_line(["jurybox", *sys.argv[1:]])
    except SetupError as error:
        sys.exit(str(error))
