"""The Judge's replies, and the rubric that turns scores into a verdict."""

from typing import Annotated, Literal

from pydantic import Field

from padwork.agents.ask_for_json import Invalid, Shape

# Name -> its weight, and the score below which it alone fails the work.
RUBRIC = {"correctness": (0.4, 7), "completeness": (0.25, 7), "quality": (0.15, 5), "testing": (0.2, 5)}
PASS_MARK = 7

Score = Annotated[float, Field(ge=0, le=10)] | None


class Verdict(Shape):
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
        total = sum(self.scores[name] * weight for name, (weight, _) in RUBRIC.items())
        return round(total, 6) >= PASS_MARK and all(self.scores[name] >= least for name, (_, least) in RUBRIC.items())

    def whole(self) -> "Verdict":
        if None in self.scores.values():
            raise Invalid(f"The reply must score {', '.join(RUBRIC)}.")
        if not self.passed and not self.rework.strip():
            raise Invalid("These scores fail the work, but `rework` is empty.", "say what to change.")
        return self

    def __str__(self) -> str:
        scores = ", ".join(f"{name} {score:g}" for name, score in self.scores.items())
        return f"{self.evidence.strip() if self.passed else self.rework.strip()} (the Judge: {scores})".strip()


class Ruling(Shape):
    reason: str = ""
    verdict: Literal["continue", "done", "stuck"] | None = None

    def whole(self) -> "Ruling":
        if not self.verdict:
            raise Invalid("The reply must have a verdict: continue, done or stuck.")
        return self
