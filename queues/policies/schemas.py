"""Policies as the API and the command line give them."""

from typing import Self

from pydantic import BaseModel, Field

from queues.policies.breaker import Phase
from queues.policies.policy import PolicyKind
from queues.policies.service import PolicyService, Standing


class StandingSchema(BaseModel):
    server: str | None
    queue: str | None = Field(description="Null for a policy that has had nothing to do.")
    phase: Phase | None = Field(description="Of a retry policy.")
    pending: int = Field(description="Dead letters that it has yet to try.")
    requeued: int
    taken: int = Field(description="Of those, how many left with no record and can still be restored.")
    gave_up: int
    state: str
    next_step: str

    @classmethod
    def of(cls, standing: Standing) -> Self:
        queue, state, retries = standing.queue, standing.state, standing.policy.kind is PolicyKind.RETRY
        return cls(
            server=queue.server if queue else None,
            queue=queue.name if queue else None,
            phase=state.breaker.phase if retries else None,
            pending=state.pending,
            requeued=state.requeued,
            taken=standing.taken,
            gave_up=state.gave_up,
            state=standing.words.state,
            next_step=standing.words.next_step,
        )


class PolicySchema(BaseModel):
    id: str
    kind: PolicyKind
    name: str
    queue: str
    summary: str
    made_by: str | None = Field(description="Null for one in the config file.")
    stopped: bool
    queues: list[StandingSchema]


class PoliciesSchema(BaseModel):
    stopped: bool = Field(description="The switch that stops them all.")
    policies: list[PolicySchema]

    @classmethod
    def of(cls, service: PolicyService) -> Self:
        policies = [
            PolicySchema(
                id=each.policy.id,
                kind=each.policy.kind,
                name=each.policy.name,
                queue=each.policy.queue,
                summary=service.terms(each.policy),
                made_by=each.policy.actor,
                stopped=each.stop is not None,
                queues=list(map(StandingSchema.of, each.standings)),
            )
            for each in service.listed()
        ]
        return cls(stopped=service.switch() is not None, policies=policies)
