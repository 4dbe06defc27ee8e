release: python manage.py migrate --no-input
web: gunicorn --config config/gunicorn.py
worker: python manage.py worker
