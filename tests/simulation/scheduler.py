"""Runs every process of the site on one thread and one fake clock, so that a history replays exactly."""

import heapq
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

from greenlet import getcurrent, greenlet

EPOCH = 1_767_225_600.0  # 2026-01-01
BOOTED = EPOCH - 1000
# A sleep may always last longer than was asked. Making every poll this slow keeps long waits cheap.
SHORTEST_SLEEP = 5.0


@dataclass(eq=False)
class Process:
    name: str
    host: object = None  # the gateway, the service's host or the person's controller that it runs on
    alive: bool = True


class Killed(BaseException):
    """Unwinds the code of a process that has died. That code can cross no edge on its way out."""


class Task(greenlet):
    """One thread. While it carries out a call to a server, it acts as that server's process."""

    origin = process = None
    trigger = None  # what a history has planned for one of its edges
    loses_answer = False


class Scheduler:
    def __init__(self, on_crash):
        self.now = EPOCH
        self.trace = None  # set it to a list to get every edge
        self.jitter = None  # a callable that gives each call's delay, while runs overlap
        self._on_crash = on_crash
        self._queue, self._order, self._tasks = [], count(), set()
        self._main = getcurrent()

    @property
    def process(self):
        return getattr(getcurrent(), "process", None)

    @property
    def origin(self):
        """The process whose request is being carried out."""
        return getattr(getcurrent(), "origin", None)

    def lose_answer(self):
        """The call that is under way, or else the next, is carried out and its answer never comes."""
        getcurrent().loses_answer = True

    def monotonic(self):
        """No two readings are equal, since the isolation service orders its switches' runs by them."""
        return self.now - BOOTED + next(self._order) * 1e-7

    def spawn(self, process, job, trigger=None):
        def body():
            try:
                self._check(process)
                job()
            except Killed:
                pass
            except Exception as error:
                self._on_crash(process, error)
            finally:
                self._tasks.discard(task)

        task = Task(body, self._main)
        task.origin, task.process, task.trigger = process, process, trigger
        self._tasks.add(task)
        self._wake(task, self.now)
        return task

    def _wake(self, task, when):
        heapq.heappush(self._queue, (when, next(self._order), task))

    def _check(self, process):
        if process and not process.alive:
            raise Killed

    def pause(self, seconds):
        """Let the other tasks run for exactly so long."""
        task = getcurrent()
        self._check(task.process)
        self._wake(task, self.now + seconds)
        self._main.switch()
        self._check(task.process)

    def sleep(self, seconds):
        self.pause(max(seconds, SHORTEST_SLEEP))

    def latency(self):
        """A call takes no time, but whatever is ready runs meanwhile."""
        if self.jitter:
            self.pause(self.jitter())
        elif self._queue and self._queue[0][0] <= self.now:
            self.pause(0)

    def edge(self, what):
        """Called before and after each effect on the world outside a process. Faults strike here."""
        task = getcurrent()
        if task is self._main:
            return
        self._check(task.process)
        if self.trace is not None:
            self.trace.append(f"{self.now - EPOCH:8.1f} {task.process.name}: {what}")
        if task.trigger:
            task.trigger(what)
            self._check(task.process)

    @contextmanager
    def acting_as(self, server):
        """A caller sees the server's death as a broken connection. The server does not notice the caller's."""
        task = getcurrent()
        caller, task.process = task.process, server
        try:
            yield
        except Killed:
            raise ConnectionResetError(f"{server.name} died") from None
        except Exception as error:
            self._on_crash(server, error)
            raise ConnectionResetError(f"{server.name} crashed") from None
        finally:
            task.process = caller

    def call(self, server, what, handler):
        """One request and its answer, with an edge before and after."""
        self.edge(f"ask {what}")
        self.latency()
        if not ((process := server()) and process.alive):
            raise ConnectionRefusedError(f"nothing answers {what}")
        with self.acting_as(process):
            answer = handler()
        self.edge(f"hear {what}")
        task = getcurrent()
        if task.loses_answer:
            task.loses_answer = False
            raise ConnectionResetError(f"the answer to {what} was lost")
        return answer

    def finish(self, *tasks):
        while not all(task.dead for task in tasks):
            self._next()

    def wait(self, seconds):
        end = self.now + seconds
        while self._queue and self._queue[0][0] <= end:
            self._next()
        self.now = end

    def jump(self, seconds):
        """Let a long time pass with no task awake, as if every host had been suspended."""
        self.now += seconds

    def _next(self):
        when, _, task = heapq.heappop(self._queue)
        self.now = max(self.now, when)
        task.switch()

    def close(self):
        for task in list(self._tasks):
            task.origin.alive = task.process.alive = False
            if task:
                task.throw(Killed)
        self._queue.clear()
