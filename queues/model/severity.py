"""How urgent an alert is."""

from enum import StrEnum


class Severity(StrEnum):
    """The most urgent first."""

    CRITICAL = "critical"
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"
