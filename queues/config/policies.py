"""Retry and recover policies, as the file and the browser give them."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from queues.config.values import Duration, Name, Strict, not_blank, refuse_switch

MostAttempts = Annotated[int, Field(ge=1, le=100), BeforeValidator(refuse_switch)]


class PolicyConfig(Strict):
    queue: Name
    server: Name = "*"
    name: Annotated[str, Field(max_length=100), AfterValidator(not_blank)] | None = None


class RetryConfig(PolicyConfig):
    match: Annotated[str, Field(max_length=1000), AfterValidator(not_blank)] | None = None
    after: Annotated[Duration, Field(gt=0, le=86400)] = 60
    max_attempts: MostAttempts = 5


class RecoverConfig(PolicyConfig):
    held_for: Annotated[Duration, Field(gt=0, le=30 * 86400)]
    max_attempts: MostAttempts = 3
