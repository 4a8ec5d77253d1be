CLEAN = """\
# Scratchpad
<!-- padwork format 1 -->

## Background and Motivation
Thumbnails come out sideways.

## Key Challenges and Analysis
Phones store the rotation in EXIF.

## Verifiable Success Criteria
- Every sample photo is upright
- Check: `pytest tests/test_samples.py`

## High-level Task Breakdown

### T1 Read the orientation tag
- Why: nothing can be turned without it
- Done when: tag 6 reads as 90 degrees
- Check: `pytest tests/test_tag.py`

### T2 Turn before scaling
- Why: scaling drops the tag
- Done when: a portrait stays a portrait
- Check: `pytest tests/test_turn.py -k "not slow"`
- Check once: `test -f photos/portrait.jpg`
- Needs: T1
- Files: thumbs/scale.py, thumbs/turn.py

Keep the colour profile.

## Project Status Board
- [x] T1 Read the orientation tag · done · checked {stamp}
- [ ] T2 Turn before scaling · blocked · 1 failed

## Standing Checks
- `ruff check .`
- `pytest tests/test_old.py` (from T0)

## Executor's Feedback or Assistance Requests
- T2 question: should mirrored photos be flipped too?

## Lessons
- The tag is missing from screenshots.
- Пиксели читаются построчно.
"""


def clean():
    from padwork.scratchpad.task import Task

    return CLEAN.format(stamp=Task("T1", "", checks=("pytest tests/test_tag.py",)).stamp)


def meaning(plan):
    """All that a plan says, without where it says it."""
    from padwork.scratchpad.outline import Part

    return {
        "tasks": [(task, task.state) for task in plan.tasks.values()],
        "lessons": plan.lessons,
        "entries": list(plan.entries.values()),
        "guards": plan.guards(),
        "checks": plan.criteria()[1],
        "goal": plan.prose(Part.GOAL),
        "faults": plan.faults,
    }
