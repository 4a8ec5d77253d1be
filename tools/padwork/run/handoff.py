"""What an Executor says at the end of its attempt."""

from pydantic import BaseModel, ConfigDict, field_validator

from padwork.agents.ask_for_json import Invalid, parse
from padwork.scratchpad.plan import Plan
from padwork.workspace.text import clip, non_empty

_MOST_ITEMS = 10


class Handoff(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    result: str = ""
    question: str = ""
    doubts: list[str] = []
    assumptions: list[str] = []
    suggestions: list[str] = []
    lessons: list[str] = []

    @field_validator("result", "question", mode="before")
    @classmethod
    def _null_is_empty(cls, value: object) -> object:
        return value or ""

    @field_validator("doubts", "assumptions", "suggestions", "lessons", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> list[str]:
        return [text for text in non_empty(*(value if isinstance(value, list) else [value])) if text.strip()]

    def summary(self) -> str:
        doubts = clip("; ".join(self.doubts), 2000)
        return " ".join(non_empty(clip(self.result, 2000), doubts and f"Doubts: {doubts}"))

    def add_remarks_to(self, plan: Plan, task_id: str) -> None:
        """Keep the lessons and suggestions, which hold whether or not the work lands."""
        for lesson in self.lessons[:_MOST_ITEMS]:
            plan.learn(clip(lesson, 600))
        for suggestion in self.suggestions[:_MOST_ITEMS]:
            plan.note(task_id, "suggestion", clip(suggestion, 600))

    def add_assumptions_to(self, plan: Plan) -> None:
        for assumption in self.assumptions[:_MOST_ITEMS]:
            plan.assume(assumption)


def read_handoff(reply: str) -> Handoff:
    """A reply in any other form is taken as the result: the checks, not the reply, say whether the work is good."""
    try:
        return parse(reply, Handoff)
    except Invalid:
        return Handoff(result=reply[-1000:])
