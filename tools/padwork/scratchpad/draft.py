"""Tasks that a person or a model has just written, in the scratchpad's markdown."""

from padwork.scratchpad.plan import Plan


class Draft(Plan):
    """Padwork did not write this text, so nothing in it is escaped, and each backslash is meant."""

    @staticmethod
    def decode(markdown: str) -> str:
        return markdown
