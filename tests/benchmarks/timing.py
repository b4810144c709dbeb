"""Timing shared by the benchmarks: ours against a peer, as a ratio in one run."""

import time


def best_time(work, repeats=3, setup=None, clock=time.process_time):
    """The least time that `work` takes. With `setup`, its result is passed in and not timed."""
    times = []
    for _ in range(repeats):
        arguments = [setup()] if setup else []
        start = clock()
        work(*arguments)
        times.append(clock() - start)
    return min(times)


def report(job, ours, peer, target):
    """Print how many times faster than the peer we are, beside the target."""
    ratio = peer / ours
    verdict = "met" if ratio >= target else "MISSED"
    times = f"ours {ours * 1e3:10.2f} ms   peer {peer * 1e3:10.2f} ms"
    print(f"{job:<50} {times}   {ratio:8.2f}x   target {target:.3g}x {verdict}", flush=True)
