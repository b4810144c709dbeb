"""The same seed gives the same eigenvalues, however the trials are spread."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

import kspec_sym as ks


def assert_spreads(executor):
    kernel = ks.Kernel("exp(-lambda*|z|^2) + I*sign(y)").subs({"lambda": 2})
    law = kernel.law(gamma=2) + ks.semicircle()
    for source, p in ((kernel, 35), (law, None)):
        alone = ks.simulate(source, 70, p, trials=5, rng=7)
        spread = ks.simulate(source, 70, p, trials=5, rng=7, executor=executor)
        assert spread.eigenvalues == pytest.approx(alone.eigenvalues, abs=1e-12)
        assert len(set(spread.eigenvalues[:, 0])) == 5
    with pytest.raises(ks.InputError, match="no finite"):
        ks.simulate(ks.Kernel("exp(700*x)"), 20, 10, rng=0, executor=executor)


def test_threads():
    with ThreadPoolExecutor(3) as pool:
        assert_spreads(pool)


def test_processes():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert_spreads(pool)


def test_a_local_dask_cluster():
    loopback = {"host": "127.0.0.1", "dashboard_address": None}
    # Even with no dashboard the scheduler serves a status page, by default on every interface.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        scheduler_kwargs=scheduler,
        worker_dashboard_address=None,
        **loopback,
    )
    with cluster, Client(cluster) as client:
        assert_spreads(client.get_executor())
        with pytest.raises(ks.InputError, match="get_executor"):
            ks.simulate(ks.semicircle(), 10, executor=client)
