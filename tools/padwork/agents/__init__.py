"""Headless agents: choosing one for a role, calling it, and telling why a call failed."""

from padwork.agents.calling import call
from padwork.agents.choosing import ADAPTERS, choose, spend_cap_warning
from padwork.agents.failures import failed_call, unusable

__all__ = ["ADAPTERS", "call", "choose", "failed_call", "spend_cap_warning", "unusable"]
