"""Calling models and counting what they cost. No SDK is imported until a call needs it."""

from padwork.llm.call import ask_model
from padwork.llm.conversation import Answer, Message, Usage
from padwork.llm.failures import RateLimited
from padwork.llm.providers import PROVIDERS
from padwork.llm.reading import read_for_model

__all__ = ["PROVIDERS", "Answer", "Message", "RateLimited", "Usage", "ask_model", "read_for_model"]
