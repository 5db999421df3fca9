"""Your own asyncio orchestrator, on fansim's virtual clock and with its seeded workers."""

from ._play import Deadlock, Orchestrator, Played, play
from ._workers import Limits, Reply, Usage, Worker, World

__all__ = ["Deadlock", "Limits", "Orchestrator", "Played", "Reply", "Usage", "Worker", "World", "play"]
