import os
import sys

from django.core.wsgi import get_wsgi_application

from config.environment import SetupError

os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
try:
    application = get_wsgi_application()
except SetupError as error:
    sys.exit(str(error))
