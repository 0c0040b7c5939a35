"""What the real code gets in place of the standard library's clock, threads and randomness."""

import time
from concurrent.futures import Future
from types import SimpleNamespace

from greenlet import getcurrent

MOMENT = 0.02  # in which all that takes no time is done


class InlineExecutor:
    """A pool whose jobs run one after another, which is one of the orders that a real pool may take."""

    def __init__(self, workers=None):
        pass

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def submit(self, job, *arguments):
        future = Future()
        try:
            future.set_result(job(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future

    def map(self, job, items):
        futures = [self.submit(job, item) for item in items]
        return (future.result() for future in futures)


def overlapping(scheduler):
    """Return a pool whose jobs do overlap, and the `wait` for its futures."""

    def wait(futures, timeout, _):
        scheduler().pause(MOMENT)
        if not any(future.done() for future in futures):
            scheduler().sleep(timeout)
        done = {future for future in futures if future.done()}
        return done, futures - done

    class Pool(InlineExecutor):
        def __enter__(self):
            self._futures = set()
            return self

        def __exit__(self, *_):
            while self._futures:
                self._futures = wait(self._futures, 0, None)[1]

        def submit(self, job, *arguments):
            future, parent = Future(), getcurrent()

            def run():
                try:
                    future.set_result(job(*arguments))
                except Exception as error:
                    future.set_exception(error)

            scheduler().spawn(parent.process, run, parent.trigger)
            self._futures.add(future)
            return future

    return Pool, wait


def clock(scheduler):
    """`scheduler` gives the current one, here and below."""

    def date():
        process = scheduler().process
        return scheduler().now + getattr(process and process.host, "clock_error", 0)

    return SimpleNamespace(
        time=date,
        time_ns=lambda: int(date() * 1e9),
        monotonic=lambda: scheduler().monotonic(),
        sleep=lambda seconds: scheduler().sleep(seconds),
        strftime=time.strftime,
        gmtime=time.gmtime,
        localtime=time.localtime,
        asctime=time.asctime,
    )


def threads(scheduler):
    class Lock:
        """It is reentrant, and serves as a condition too."""

        def __init__(self):
            self._owner, self._depth = None, 0

        def __enter__(self):
            while self._owner not in (None, getcurrent()):
                scheduler().sleep(0)
            self._owner = getcurrent()
            self._depth += 1

        def __exit__(self, *_):
            self._depth -= 1
            if not self._depth:
                self._owner = None

        def wait_for(self, condition):
            while not condition():
                self.__exit__()
                try:
                    scheduler().sleep(0)
                finally:
                    self.__enter__()

        def notify_all(self):
            pass

    class Event:
        def __init__(self):
            self._set = False

        def set(self):
            self._set = True

        def clear(self):
            self._set = False

        def is_set(self):
            return self._set

        def wait(self, seconds):
            if not self._set:
                scheduler().sleep(seconds)
            return self._set

    class Thread:
        def __init__(self, target=None, args=(), daemon=False):
            self._job, self._task = lambda: target(*args), None

        def start(self):
            self._task = scheduler().spawn(scheduler().process, self._job)

        def is_alive(self):
            return self._task is not None and not self._task.dead

    class Timer:
        """The real code uses one only to end a program that hangs. The fakes of programs time out by themselves."""

        def __init__(self, seconds, job, arguments=()):
            pass

        def start(self):
            pass

        def cancel(self):
            pass

    return SimpleNamespace(Lock=Lock, RLock=Lock, Condition=Lock, Event=Event, Thread=Thread, Timer=Timer)


def seeded_secrets(random):
    """Names are made from these, and the order of a set of names must be the same in every replay."""
    return SimpleNamespace(
        token_bytes=lambda count: random().randbytes(count),
        token_hex=lambda count: random().randbytes(count).hex(),
    )
