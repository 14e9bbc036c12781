import asyncio
from types import SimpleNamespace

from ray.serve._private.common import DeploymentHandleSource, DeploymentID
from ray.serve.request_router import ReplicaID

from mean_ray.serving.routing import LeastBusy


def test_a_batch_goes_to_the_replica_with_the_fewest_under_way():
    deployment = DeploymentID("Ensemble")
    a, b = (SimpleNamespace(replica_id=ReplicaID(name, deployment)) for name in "ab")

    async def choices():
        router = LeastBusy(deployment, DeploymentHandleSource.UNKNOWN)
        router.initialize_state()
        for replica in (a, a, b):
            router.on_send_request(replica.replica_id)
        before = await router.choose_replicas([a, b])
        for _ in range(2):
            router.on_request_completed(a.replica_id, "")
        return before, await router.choose_replicas([a, b])

    assert asyncio.run(choices()) == ([[b], [a]], [[a], [b]])
