"""Many tickets go to Done while people, workers, CI and the network do their worst.

PADWORK_TEST_FLEET_TICKETS sets the size, and PADWORK_TEST_FLEET_SEEDS=1,2,3 the seeds.
"""

import json
import os
import random
import re
import threading
from collections import Counter
from contextlib import suppress

import pytest

from tests.fleet.services import BAD_GATEWAY, DROP, LIMITED_AS_200, LOSE, SECONDARY_LIMIT, TOO_MANY
from tests.fleet.simulated.cursor import is_running

SIZE = int(os.environ.get("PADWORK_TEST_FLEET_TICKETS", 0))
SEEDS = [int(seed) for seed in os.environ.get("PADWORK_TEST_FLEET_SEEDS", "1").split(",")]
CAPACITY = 10


class Killed(BaseException):
    pass


class Simulation:
    def __init__(self, world, seed, rough, size):
        self.world, self.github, self.random, self.rough = world, world.github, random.Random(seed), rough
        self.github.access |= {"reviewer": "WRITE", "reader": "READ"}
        self.broken = self.github.open_issue("Too long to hold a block", "x" * 65_500)
        self.issues = [self.github.open_issue(f"Ticket {n}", f"Body {n}\r\n é \n") for n in range(size)]
        for at, issue in enumerate(self.issues):
            if at and self.random.random() < 0.15:
                self.github.block(issue, self.random.choice(self.issues[:at]))
        self.said = {issue["number"]: [] for issue in self.issues}
        self.suggested, self.events, self.breaches = set(), Counter(), []
        self.ceiling = CAPACITY
        world.fault = self.meet_request

    def chance(self, event, odds):
        happens = self.random.random() < odds
        self.events[event] += happens
        return happens

    def held(self):
        return [issue for issue in self.issues if self.github.column(issue) == "In Progress"]

    def watch(self):
        live = Counter(agent["name"].split()[0] for agent in self.world.cursor.agents.values() if is_live(agent))
        self.breaches += [f"{ticket} has two live workers" for ticket, count in live.items() if count > 1]
        self.breaches += ["over capacity"] * (len(self.held()) > self.ceiling)

    def meet_request(self, request):
        self.watch()
        if not self.rough:
            return None
        limits = [LIMITED_AS_200, SECONDARY_LIMIT] if request.to_github else [TOO_MANY]
        if self.chance("rate limit", 0.015):
            return (*self.random.choice(limits), {"Retry-After": self.random.choice([5, 5, 900])})
        if self.chance("5xx", 0.02):
            return self.random.choice([BAD_GATEWAY, DROP])
        return LOSE if self.chance("lost reply", 0.03) else None

    def tick(self):
        self.events["tick"] += 1
        self.ceiling = max(CAPACITY, len(self.held()))
        if self.rough and self.chance("overlap", 0.2):
            self.ceiling = len(self.issues)
            self.overlap()
            if sum(issue["state"] == "OPEN" for issue in self.held()) > CAPACITY:
                self.events["excess"] += 1
                self.sound_tick()
        elif self.rough and self.chance("kill", 0.3):
            self.mortal_tick(self.random.randint(1, 50), lambda: None)
        elif self.rough:
            self.world.run_tick()
        else:
            self.sound_tick()
        self.watch()
        assert self.breaches == []

    def sound_tick(self):
        """One that is alone and meets no fault: it undoes any excess, and only the broken ticket troubles it."""
        rough, self.rough = self.rough, False
        assert {number for number, _ in self.world.run_tick().problems} <= {self.broken["number"]}
        assert len(self.held()) <= CAPACITY
        self.rough = rough

    def mortal_tick(self, requests, between):
        left = iter(range(requests - 1))

        def after_request():
            if next(left, None) is None:
                raise Killed
            between()

        with suppress(Killed):
            self.world.run_tick(after_request)

    def overlap(self):
        """Ticks in threads, one running at a time. After each request the seed says which, and the world may move."""
        turns = [threading.Semaphore(0) for _ in range(self.random.choice([2, 2, 3]))]
        paused, running = threading.Semaphore(0), list(turns)

        def run(turn, requests):
            turn.acquire()
            try:
                self.mortal_tick(requests, lambda: (paused.release(), turn.acquire()))
            except Exception as error:
                self.breaches.append(repr(error))
            running.remove(turn)
            paused.release()

        for turn in turns:
            threading.Thread(target=run, args=(turn, self.random.randint(10, 200)), daemon=True).start()
        # Often the first stalls after a request or two while another runs whole: that is what overfills the column.
        opening = [turns[0]] * self.random.randint(1, 2) + [turns[1]] * self.random.choice([0, 200])
        while running:
            opening = [turn for turn in opening if turn in running]
            turn = opening.pop(0) if opening else self.random.choice(running)
            turn.release()
            paused.acquire()
            if self.random.random() < 0.02:
                self.live()

    def live(self):
        for issue in self.held():
            workers = self.world.workers(issue)
            if workers and issue["state"] == "OPEN":
                self.work(issue, workers[-1])
                self.review(issue, workers[-1])
        for issue in self.issues:
            if self.github.column(issue) == "Backlog" and self.random.random() < 0.3:
                self.github.drag(issue, "Ready")
            if '"halted"' in issue["body"] and self.chance("reset", 0.5):
                issue["body"] = re.sub(r'"halted",\s*"nudge_count": \d+', '"idle", "nudge_count": 0', issue["body"])
        if self.chance("reordered", 0.2):
            self.random.shuffle(self.github.cards)

    def work(self, issue, worker):
        finish = self.world.cursor.finish
        if not is_running(worker) or self.random.random() < 0.3:
            return
        if self.chance("worker failed", 0.05):
            finish(worker, "", status=self.random.choice(["ERROR", "EXPIRED"]))
        elif self.chance("no pull request", 0.05):
            finish(worker)
        elif self.chance("question", 0.05):
            finish(worker, '```padwork\n{"question": "Which way?"}\n```')
        else:
            titles = [f"Tidy module {self.random.randrange(len(self.issues) // 4)}"] * self.chance("suggestion", 0.1)
            self.suggested.update(titles)
            report = json.dumps({"tickets": [{"title": title} for title in titles]})
            finish(worker, f"```padwork\n{report}\n```", pull=self.random.choice(["", f"Closes #{issue['number']}"]))
            self.github.comment(worker["_pull"], "<!-- padwork --> Pushed. own-reply")
            self.github.check(worker["_pull"], None)

    def review(self, issue, worker):
        number, pull, said = issue["number"], worker["_pull"], self.said[issue["number"]]
        # Never an idle worker's: its successor hears everything again, which would hide a loss.
        if is_running(worker) and self.chance("dragged out", 0.02):
            return self.github.drag(issue, self.random.choice(["Backlog", "Ready"]))
        if issue["_comments"] and "is stuck" in issue["_comments"][-1]["body"]:
            said.append(self.github.comment(issue, f"[answer {number}.{len(said)}]", "reviewer")["body"])
        if not pull:
            return None
        red = pull["mergeable"] == "CONFLICTING" or [run["conclusion"] for run in pull["_checks"][:1]] == ["FAILURE"]
        last = worker["_runs"][-1]
        if red and last["status"] == "FINISHED" and "tickets" not in last["result"] and not last.get("_chased"):
            last["_chased"] = True  # it ended without a push, and the same failure is not news
            said.append(self.github.comment(pull, f"[still red {number}.{len(said)}]", "reviewer")["body"])
        if len(said) < 3 and self.chance("review", 0.25):
            said.append(f"[review {number}.{len(said)}]")
            self.random.choice([self.github.comment, self.github.review, self.github.thread])(
                pull, said[-1], "reviewer"
            )
            self.github.comment(pull, "untrusted", self.random.choice(["reader", "stranger", "other[bot]"]))
        if not pull["_checks"]:  # GitHub has updated the branch
            self.github.check(pull, None)
        if pull["_checks"][0]["conclusion"] is None and self.random.random() < 0.7:
            failure = f"[check {pull['headRefOid'][:7]}]"
            said += [failure] * (fails := not is_running(worker) and self.chance("red CI", 0.2))
            self.github.check(pull, "FAILURE" if fails else "SUCCESS", title=failure)
        elif pull["_base"] < self.github.base and not is_running(worker) and self.chance("conflict", 0.1):
            pull["mergeable"] = "CONFLICTING"
        elif self.is_ready(issue, worker, pull) and self.random.random() < 0.8:
            self.github.merge(pull)
        return None

    def is_ready(self, issue, worker, pull):
        """People merge only once all that they wrote has reached the present worker, so lost feedback never ends."""
        told = "".join(run["_prompt"] for run in worker["_runs"])
        heard = all(text in told for text in self.said[issue["number"]] if not text.startswith("[check"))
        green = pull["_checks"] and pull["_checks"][0]["conclusion"] == "SUCCESS" and pull["mergeable"] == "MERGEABLE"
        return heard and green and "Closes" in pull["body"] and not is_running(worker)


def is_live(agent):
    return agent["status"] != "ARCHIVED" or is_running(agent)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("rough, size", [(False, SIZE or 50), (True, SIZE or 100)], ids=["calm", "rough"])
def test_every_ticket_reaches_done(world, seed, rough, size):
    world.use_schema = bool(SIZE)
    simulation = Simulation(world, seed, rough, size)
    github, issues = world.github, simulation.issues
    for _ in range(100 + size * 3 // 2):
        simulation.tick()
        if all(github.column(issue) == "Done" for issue in issues):
            break
        simulation.live()
    simulation.sound_tick()
    print(f"{size} tickets, {len(world.requests)} requests: {dict(simulation.events)}")

    assert [issue["number"] for issue in issues if github.column(issue) != "Done"] == []
    assert not any(map(is_live, world.cursor.agents.values()))
    assert (github.column(simulation.broken), world.workers(simulation.broken)) == ("Ready", [])
    assert len(github.pulls) == size
    filed = [issue["title"] for issue in github.issues.values() if github.column(issue) == "Backlog"]
    assert set(filed) == simulation.suggested
    assert rough or len(filed) == len(set(filed))
    for at, issue in enumerate(issues):
        assert issue["body"].startswith(f"Body {at}\r\n é \n\n\n<details>")
        assert not re.search("untrusted|own-reply", "".join(world.prompts(issue)))
        for worker in [] if rough else world.workers(issue):
            told = "".join(run["_prompt"] for run in worker["_runs"])
            assert [text for text in simulation.said[issue["number"]] if told.count(text) > 1] == []
    met = {event for event, count in simulation.events.items() if count}
    assert met >= {"review", "red CI", "conflict", "worker failed"}
    assert not rough or met >= {"rate limit", "5xx", "lost reply", "kill", "overlap"}
