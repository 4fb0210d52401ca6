"""Request to reply: the only layer that reaches a model. The names here are those that a provider plug-in needs."""

from otherhand.providers.faults import Exhausted, Fatal, Fault, RateLimited, Rejected, Transient, Unanswered, fault_of
from otherhand.providers.protocol import Access, Provider, Remote
from otherhand.records.calls import Ending, Model, Raw, Reply, Request, Usage

__all__ = [
    "Access",
    "Ending",
    "Exhausted",
    "Fatal",
    "Fault",
    "Model",
    "Provider",
    "RateLimited",
    "Raw",
    "Rejected",
    "Remote",
    "Reply",
    "Request",
    "Transient",
    "Unanswered",
    "Usage",
    "fault_of",
]
