"""The REST API. Only `gateway`, `tokens` and `urls` are imported before its first request."""
