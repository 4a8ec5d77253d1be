"""Scratchpads as people keep them by prompt alone, written for these tests."""

USUAL = """\
# Seed Library

## Background and Motivation
Members borrow **seed packets** and return next year's harvest.

### Who uses it
- Two volunteers, on `one old laptop`

## Key Challenges and Analysis
1. **Germination rates** fall with age.

## High-level Task Breakdown
1. **Catalogue the packets**
   - Scan the shelf labels
   - Success criteria: every packet has a species
2. **Lend a packet to a member**
   - **Success Criteria:**
     - stock goes down by one
     - `npm run dev` shows the loan
3. **Send autumn reminders**
   - Success criteria: nobody is reminded twice

## Project Status Board
- [x] Catalogue the packets
- [ ] Lending to members
- [ ] Send autumn reminders

## Shelf Map
| Shelf | Holds |
|---|---|
| A | *beans* |

## Executor's Feedback or Assistance Requests
- Are bulbs in scope?

## Lessons
- **Labels** fade in sunlight.
- Latin names are not unique:
  - check the variety too
"""
USUAL_TASKS = [("Catalogue the packets", "done"), ("Lending to members", "todo"), ("Send autumn reminders", "todo")]
USUAL_LESSONS = ["Labels fade in sunlight.", "Latin names are not unique:\n- check the variety too"]

RULES = """\
# Instructions

Keep your plan below, with markers such as
[X] Task 1
[ ] Task 2

# Tools

Run `tools/search.py` to search.

"""
IN_RULES = """\
# Lessons

## User Specified Lessons
- Ask before deleting.

## Cursor learned
- The kiln's clock drifts.

# Scratchpad

Log the kiln's temperature.
[X] Read the probe
[ ] Plot a firing

"""
MORE_RULES = "# Style\n\nUse tabs.\n"


def lost_lines(old, *new):
    def lines(text):
        return {line for line in text.lstrip("\ufeff").encode().splitlines() if line.decode().strip()}

    return lines(old).difference(*map(lines, new))


def tasks(repo):
    return [(task["title"], task["state"]) for task in repo.json("status")["tasks"]]
