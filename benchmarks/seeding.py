"""Made-up messages, each distinct and all of one size."""

import redis

SIZE = 200


def body(number: int) -> bytes:
    start = b'{"id":%d,"task":"send_mail","error":"smtp timeout","text":"' % number
    return start.ljust(SIZE - 2, b"x") + b'"}'


def push(client: redis.Redis, key: str, numbers: range) -> None:
    """Pushes on the left, as the producers of a queue with pop = "right" do."""
    for at in range(0, len(numbers), 5000):
        client.lpush(key, *map(body, numbers[at : at + 5000]))
