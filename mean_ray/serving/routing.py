"""Which replica gets a batch."""

import random
from collections import Counter
from typing import Any

from ray.serve.request_router import (
    FIFOMixin,
    PendingRequest,
    ReplicaID,
    RequestRouter,
    RunningReplica,
)


class LeastBusy(FIFOMixin, RequestRouter):
    """By the gateway's own count of what is under way.

    Serve's default goes by what the replicas last said. A busy one says it late, and so one replica
    would have every batch while another had none.
    """

    def initialize_state(self, **_: Any) -> None:
        self._under_way = Counter[ReplicaID]()

    async def choose_replicas(
        self,
        candidate_replicas: list[RunningReplica],
        pending_request: PendingRequest | None = None,
    ) -> list[list[RunningReplica]]:
        if pending_request:  # Otherwise Serve would ask again at once while all are full.
            pending_request.routing_context.should_backoff = True
        shuffled = random.sample(candidate_replicas, len(candidate_replicas))
        return [[one] for one in sorted(shuffled, key=lambda one: self._under_way[one.replica_id])]

    def on_send_request(self, replica_id: ReplicaID) -> None:
        super().on_send_request(replica_id)
        self._under_way[replica_id] += 1

    def on_request_completed(self, replica_id: ReplicaID, internal_request_id: str) -> None:
        self._under_way -= Counter([replica_id])
