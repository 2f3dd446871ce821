import pytest
import ray

from selfcond.errors import UsageError
from selfcond.files.storage import Location
from selfcond.pipeline.cluster import Cluster
from selfcond.runs.folder import require_usable
from tests.rays import until


def test_a_paper_that_a_worker_returns_stays_out_of_the_driver(head):
    with Cluster(head.address) as cluster:
        cluster.connect()
        paper = ray.remote(lambda: b"p" * 40_000).remote()
        ray.wait([paper], fetch_local=False)
        # Ray reports the place a moment after the result, and never does for one that the driver holds.
        until(lambda: ray.experimental.get_object_locations([paper])[paper]["node_ids"], "a node's store to hold it")


def test_a_run_in_a_jobs_working_directory_is_refused():
    with pytest.raises(UsageError, match="absolute path or a URI"):
        require_usable(Location("/tmp/ray/session/runtime_resources/working_dir_files/package/run"))
