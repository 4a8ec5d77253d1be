"""The Judge's replies, and the rubric that turns scores into a verdict."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field

from padwork.agents.ask_for_json import Invalid, ModelReply


class Criterion(NamedTuple):
    weight: float
    least: float
    """A lower score fails the work, whatever the others are."""


RUBRIC = {
    "correctness": Criterion(0.4, 7),
    "completeness": Criterion(0.25, 7),
    "quality": Criterion(0.15, 5),
    "testing": Criterion(0.2, 5),
}
PASS_MARK = 7

Score = Annotated[float, Field(ge=0, le=10)] | None


class TaskVerdict(ModelReply):
    evidence: str = ""
    correctness: Score = None
    completeness: Score = None
    quality: Score = None
    testing: Score = None
    rework: str = ""

    @property
    def scores(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in RUBRIC}

    @property
    def passed(self) -> bool:
        total = sum(self.scores[name] * criterion.weight for name, criterion in RUBRIC.items())
        is_sound = all(self.scores[name] >= criterion.least for name, criterion in RUBRIC.items())
        return is_sound and round(total, 6) >= PASS_MARK

    def require_whole(self) -> Self:
        if None in self.scores.values():
            raise Invalid(f"The reply must score {', '.join(RUBRIC)}.")
        if not self.passed and not self.rework.strip():
            raise Invalid("These scores fail the work, but `rework` is empty.", "say what to change.")
        return self

    def __str__(self) -> str:
        said = self.evidence if self.passed else self.rework
        scores = ", ".join(f"{name} {score:g}" for name, score in self.scores.items())
        return f"{said.strip()} (the Judge: {scores})".strip()


class GoalVerdict(ModelReply):
    reason: str = ""
    verdict: Literal["continue", "done", "stuck"] | None = None

    def require_whole(self) -> Self:
        if not self.verdict:
            raise Invalid("The reply must have a verdict: continue, done or stuck.")
        return self


class Audit(ModelReply):
    tried: str = ""
    findings: list[str] = []
    questions: list[str] = []

    def require_whole(self) -> Self:
        if not self.tried.strip():
            raise Invalid("The reply must say what you tried.")
        return self
