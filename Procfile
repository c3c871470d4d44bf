web: gunicorn app:app --bind "${QDECK_HOST:-0.0.0.0}:${PORT:-8000}"
