"""The registry of job frameworks. Each name is a folder of layouts/, and a key of [prefixes]."""

FRAMEWORK_NAMES = (
    "rq",
    "bull",
    "bullmq",
    "sidekiq",
    "celery",
    "dramatiq",
    "laravel",
    "resque",
    "huey",
    "arq",
    "asynq",
)
