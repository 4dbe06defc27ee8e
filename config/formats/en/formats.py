# Times are in UTC, and say so.
DATETIME_FORMAT = "j M Y, H:i e"
DATE_FORMAT = "j M Y"
