"""Times the editor's start, and its replies to people at work: python -m tests.benchmarks.editor DATA [--filled N]"""

import argparse
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from random import Random
from sqlite3 import connect

import numpy as np
import psutil
import requests

from tests.benchmarks.measure import binvqa
from tests.editor.support import Person, serving


class Timed(Person):
    def __init__(self, name, address, times):
        super().__init__(requests.Session(), name, address)
        self.times = times

    def send(self, path, **body):
        started = time.perf_counter()
        response = super().send(path, **body)
        self.times[path].append(time.perf_counter() - started)
        return response


def work(person, rounds, pause):
    """Each round is a task with three actions and a submission, and then a vote."""
    rng = Random(person.name)
    steps = (
        person.next,
        lambda: person.act("move", object=0, dx=10, dy=5),
        lambda: person.act("flip", object=1),
        lambda: person.act("copy", object=2),
        lambda: person.post("edit/submit"),
        lambda: person.vote("yes"),
    )
    for step in steps * rounds:
        time.sleep(rng.uniform(0, 2 * pause))
        step()


def ask_for_suggestions(person, others):
    """Without a pause, until the others have finished."""
    while not all(other.done() for other in others):
        person.next()
        person.post("edit/suggest")
        person.post("edit/skip")


def fill(store, tasks):
    """A store late in its life: so many more tasks are done, each by one person and with ten votes."""
    with closing(connect(store)) as db, db:
        first = f"SELECT id FROM tasks WHERE state = 'open' ORDER BY rank LIMIT {tasks}"
        db.execute(f"INSERT INTO steps SELECT id, 1, 0, (SELECT objects FROM steps) FROM ({first})")
        db.execute(f"INSERT OR IGNORE INTO shown SELECT 1, id, 0 FROM ({first})")
        db.execute(f"INSERT INTO ballots SELECT p.id, t.id, 'yes', 0 FROM people p, ({first}) t WHERE p.id <= 10")
        db.execute(f"UPDATE tasks SET state = 'done', person = 1, step = 1, yes = 10 WHERE id IN ({first})")


def session(title, arguments, store):
    started, times = time.perf_counter(), defaultdict(list)
    run = ("--run", arguments.run) if arguments.run else ()
    with serving("--data", arguments.data, "--store", store, "--port", 0, *run) as address:
        todo = requests.get(f"{address}api/progress").json()["outcomes"]["todo"]
        print(f"{title}: the first reply after {time.perf_counter() - started:.1f} s, with {todo:,} tasks to do")
        (server,) = psutil.Process().children()
        at_start = sum(server.cpu_times()[:2])
        people = [Timed(f"person {number}", address, times) for number in range(arguments.people)]
        with ThreadPoolExecutor(len(people)) as pool:
            working = [pool.submit(work, person, arguments.rounds, arguments.pause) for person in people]
            if run:
                ask_for_suggestions(Timed("asker", address, times), working)
            for future in working:
                future.result()
        each = 1000 * (sum(server.cpu_times()[:2]) - at_start) / sum(map(len, times.values()))
        print(f"  the server's CPU time: {at_start:.1f} s to start, and {each:.1f} ms a request")
        times["progress"] = [requests.get(f"{address}api/progress").elapsed.total_seconds() for _ in range(5)]
    for path, seconds in times.items():
        median, high, worst = 1000 * np.percentile(seconds, (50, 95, 100))
        print(f"  {path}: median {median:.0f} ms, 95th percentile {high:.0f}, slowest {worst:.0f} of {len(seconds)}")
    if run:
        print(f"  the first suggestion: {1000 * times['edit/suggest'][0]:.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data")
    parser.add_argument("--run", help="one more person then asks this run for suggestions all the time")
    parser.add_argument("--people", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--pause", type=float, default=1, help="the mean of the seconds between a person's actions")
    parser.add_argument("--filled", type=int, default=15_000, help="the tasks that are done before the second session")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder) / "store"
        session("A new store", arguments, store)
        exported = binvqa("export", "--data", arguments.data, "--store", store, Path(folder) / "set")
        print(f"Export of {arguments.people * arguments.rounds:,} pairs: {exported}")
        fill(store, arguments.filled)
        session(f"With {arguments.filled:,} more tasks done", arguments, store)
