"""The base branch moves, and CI runs again."""

from padwork.fleet.decide import MAX_CATCH_UPS
from tests.fleet.services import QUIET


def test_merging_ten_pull_requests_one_by_one_costs_no_follow_up(world):
    world.use_schema = False
    issues = [world.github.open_issue(f"Ticket {n}") for n in range(10)]
    world.tick()
    for pull in [world.push(issue) for issue in issues]:
        assert pull["_base"] == world.github.base
        world.github.merge(pull)
        world.tick()
    assert [len(world.prompts(issue)) for issue in issues] == [1] * 10
    assert [request.name for request in world.requests].count("UpdateBranch") == 45


def test_conflicts_are_no_nudges_and_have_a_limit_of_their_own(project, world):
    world.use_schema = False
    issue, pull = world.in_review()
    for _ in range(MAX_CATCH_UPS + 2):
        world.push(issue)
        pull["mergeable"] = "CONFLICTING"
        world.tick(max_nudges=0)
    assert (len(world.prompts(issue)), world.block(issue)["nudge_count"]) == (1 + MAX_CATCH_UPS, 0)
    assert (world.block(issue)["followup_state"], len(issue["_comments"])) == ("halted", 1)
    project.pad("fleet", "reset", 1)
    world.tick()
    assert len(world.prompts(issue)) == 2 + MAX_CATCH_UPS


def test_the_worker_merges_the_base_when_github_will_not(world):
    issue, _ = world.in_review()
    world.github.base += 1
    world.fail("UpdateBranch", (200, {"errors": [{"type": "FORBIDDEN", "message": "It needs the workflow scope"}]}))
    world.tick()
    world.tick()
    assert "behind `main`" in world.prompts(issue)[-1] and world.block(issue)["nudge_count"] == 0


def test_a_branch_is_left_alone_while_its_worker_is_busy_its_merge_is_unknown_or_it_is_red(world):
    issue, pull = world.in_review()
    world.github.base += 1
    pull["mergeable"] = "UNKNOWN"
    assert world.tick() == QUIET
    pull["mergeable"] = "MERGEABLE"
    world.github.check(pull, "FAILURE")
    assert world.tick() == ["#1 send follow-up 1"]
    assert world.tick() == QUIET
    world.cursor.finish(world.worker(issue))
    world.tick()
    assert "UpdateBranch" not in [request.name for request in world.requests]


def test_only_the_newest_run_of_each_workflow_and_name_counts(world):
    issue, pull = world.in_review()
    for name, later in {"tests": "SUCCESS", "lint": None}.items():
        world.github.check(pull, "FAILURE", name)
        world.github.check(pull, later, name)
    assert world.tick() == QUIET
    world.github.check(pull, "FAILURE", title="3 failed", workflow="Windows")
    world.github.check(pull, "SUCCESS")
    assert world.tick() == ["#1 send follow-up 1"] and "3 failed" in world.prompts(issue)[-1]
