"""What a person may do."""

from enum import StrEnum


class Role(StrEnum):
    """Each may do all that the one before it may."""

    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMIN = "admin"

    def covers(self, other: str) -> bool:
        return list(Role).index(self) >= list(Role).index(Role(other))
