"""Real packages, and a gate written here, in the world. Run for run, each must equal its preset or policy."""

import asyncio
import csv
import io
import operator
from collections import deque
from contextlib import suppress
from decimal import Decimal
from typing import Annotated, TypedDict

import pytest
from langgraph.graph import START, StateGraph
from langgraph.types import Send
from pydantic_ai import Agent, RunContext, UsageLimitExceeded, UsageLimits
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.usage import RequestUsage, RunUsage

import fansim
from fansim.world import Usage, Worker, World, play

pytestmark = pytest.mark.filterwarnings("ignore::fansim.ScenarioWarning")

MODELS = """
[models.big]
input = 2
output = 10
cache_write = 2.5
cache_read = 0.2
latency_sigma = 0.3
requests_per_minute = 30

[models.small]
input = 0.5
output = 2
latency_sigma = 0.3
"""

AGENTS = """
[[phases]]
name = "lead"
workers = 8
model = "big"
agent.turns = { uniform = [1, 3] }
agent.prompt = { lognormal = { mean = 2000, sigma = 0.5 } }
agent.output = { exponential = { mean = 300 } }
agent.tool_tokens = 500
agent.tool_time = { exponential = { mean = "3s" } }
failure_rate = 0.2
"""

TREE = """
[[phases]]
name = "lead"
workers = 3
model = "big"
agent = { turns = 1, prompt = 3000, output = 300 }
spawn = { phase = "dig", count = { uniform = [1, 3] }, result_tokens = 800 }

[[phases]]
name = "dig"
model = "small"
agent = { turns = { uniform = [1, 2] }, prompt = 2000, output = { exponential = { mean = 300 } }, tool_time = "1s" }
spawn = { phase = "dig", count = 0.3, result_tokens = 300 }
failure_rate = 0.2
"""

PROVED = ("spent_usd", "finished", "stop")
ALL = (*PROVED, "duration_s", "wasted_usd", "started", "peak", "failed", "refused", "stopped", "rate_limited")


def assert_equals_engine(orchestrator, scenario, columns, **options):
    """Returns the runs, for the test to see that they were hard enough."""
    ours = play(orchestrator, scenario, allow_deadlock=True, **options).runs
    table = fansim.sweep(scenario, per_run=True, no_charts=True, **options).runs_csv
    engines = list(csv.DictReader(io.StringIO(table)))
    assert [{name: run[name] for name in columns} for run in ours] == [
        {name: run[name] if name == "stop" else float(run[name]) for name in columns} for run in engines
    ]
    return ours


class BadAnswer(Exception):
    pass


async def with_pydantic_ai(world: World):
    """One agent, which delegates to itself through a tool. All its runs share one usage and one limit."""
    cap, usage = world.limits.max_usd, RunUsage()
    limits = UsageLimits(
        request_limit=None, total_tokens_limit=world.limits.max_tokens, cost_limit=cap and Decimal(str(cap))
    )
    agent = Agent(deps_type=Worker, max_concurrency=world.limits.max_concurrent)
    children = {}

    @agent.tool
    async def look_up(context: RunContext[Worker]) -> None:
        await context.deps.ready()

    @agent.tool
    async def delegate(context: RunContext[Worker]) -> None:
        await asyncio.gather(*(run(child, context.usage) for child in children[context.deps]))

    @agent.output_validator
    async def check(answer: str) -> str:
        if answer != "finished":
            raise BadAnswer
        return answer

    async def run(worker: Worker, usage: RunUsage) -> None:
        async def respond(*_):
            reply = await worker.turn()
            children[worker] = reply.children
            tool = "delegate" if reply.children else "look_up"
            used = RequestUsage(
                input_tokens=reply.input_tokens,
                output_tokens=reply.output_tokens,
                cost=Decimal(reply.used.pico_usd).scaleb(-12),
            )
            return ModelResponse([TextPart(reply.status) if reply.ended else ToolCallPart(tool)], usage=used)

        with suppress(UsageLimitExceeded, BadAnswer), worker:
            model = FunctionModel(respond)
            await agent.run("Go.", model=model, deps=worker, usage=usage, usage_limits=limits)

    await asyncio.gather(*(run(worker, usage) for worker in world.workers("lead")))


class TestPydanticAi:
    PRESET = 'runs = 8\nplatform.preset = "pydantic-ai"\n' + MODELS

    @pytest.mark.parametrize("cap", [{"max_tokens": 25_000}, {"max_usd": 0.07}])
    def test_shared_usage_limits(self, cap):
        scenario, vary = self.PRESET + AGENTS, {"max_concurrent": [2, "inf"]}
        runs = assert_equals_engine(with_pydantic_ai, scenario, ALL, set=cap, vary=vary)
        assert all(any(run[name] for run in runs) for name in ("stopped", "refused", "failed"))

    def test_delegation_shares_the_limit_and_holds_the_slot(self):
        vary = {"max_concurrent": [4, "inf"], "max_tokens": [35_000, "inf"]}
        runs = assert_equals_engine(with_pydantic_ai, self.PRESET + TREE, PROVED, vary=vary)
        assert {run["stop"] for run in runs} == {"done", "deadlock"}
        assert any(run["stopped"] and run["stop"] == "done" for run in runs)


class Round(TypedDict):
    workers: list[Worker]
    replies: Annotated[list[str], operator.add]


async def langgraph_node(worker: Worker):
    while (reply := await worker.work()).children or reply.has_retry:
        if reply.children:
            # The subgraph inherits `max_concurrency`.
            await GRAPH.ainvoke({"workers": reply.children})
    return {"replies": [reply.status]}


GRAPH = (
    StateGraph(Round)
    .add_node("work", langgraph_node)
    .add_conditional_edges(START, lambda state: [Send("work", worker) for worker in state["workers"]])
    .compile()
)


async def with_langgraph(world: World):
    await GRAPH.ainvoke({"workers": world.workers("lead")}, {"max_concurrency": world.limits.max_concurrent})


@pytest.mark.parametrize("job", [AGENTS, TREE], ids=["flat", "nested"])
def test_langgraph_has_a_pool_for_each_graph(job):
    # The server's budget makes the bill depend on who runs when.
    scenario = 'runs = 8\nplatform.preset = "langgraph"\n' + MODELS + job + "retries = 1\n"
    vary = {"max_concurrent": [1, 2], "session_usd": [0.06, "inf"]}
    runs = assert_equals_engine(with_langgraph, scenario, (*PROVED, "duration_s", "peak"), vary=vary)
    assert {run["stop"] for run in runs} == {"done", "budget_reached"}
    assert (max(run["peak"] for run in runs) > 2) == (job == TREE)


class Budget:
    """Reserves a worker's need before it starts, first come first served, and settles when it ends."""

    def __init__(self, slots: int, pico_usd: int):
        self.slots, self.left, self.held = slots, pico_usd, 0
        self.queue = deque()

    def reserve(self, needs: dict[str, Usage]) -> asyncio.Future:
        """Gives the first of the models that can be paid for, or `None`."""
        answer = asyncio.get_running_loop().create_future()
        self.queue.append((needs, answer))
        self.admit()
        return answer

    def settle(self, need: Usage, used: Usage):
        self.slots, self.held, self.left = (
            self.slots + 1,
            self.held - need.pico_usd,
            self.left - used.pico_usd,
        )
        self.admit()

    def admit(self):
        while self.queue:
            needs, answer = self.queue[0]
            model = next((model for model, need in needs.items() if need.pico_usd <= self.left), None)
            if model:
                if self.slots == 0 or needs[model].pico_usd > self.left - self.held:
                    return
                self.slots, self.held = self.slots - 1, self.held + needs[model].pico_usd
            self.queue.popleft()
            answer.set_result(model)


async def with_budget(world: World):
    budget = Budget(world.limits.max_concurrent, round(world.limits.max_usd * 1e12))

    async def run(worker: Worker):
        needs = {model: worker.need(model) for model in worker.models}
        while model := await budget.reserve(needs):
            reply = await worker.work(model)
            budget.settle(needs[model], reply.used if reply.finished else needs[model])
            if not reply.has_retry:
                return

    for phase in ("read", "merge"):
        kept = world.set_aside(phase).pico_usd
        budget.left -= kept
        await asyncio.gather(*map(run, world.workers(phase)))
        budget.left += kept


def test_reserve_and_settle_is_the_default_policy():
    job = """
        [[phases]]
        name = "read"
        workers = 24
        model = "big"
        fallback = ["small"]
        estimate = { input = 4000, output = 400 }
        usage = { lognormal = { mean = 1, sigma = 0.6 } }
        failure_rate = 0.2
        retries = 1

        [[phases]]
        name = "merge"
        fan_in = 10
        model = "big"
        estimate = { input = 1000, input_per_result = 300, output = 500 }
        set_aside = true
    """
    vary = {"max_concurrent": [1, 4, 24], "max_usd": [0.12, 0.3, 1]}
    runs = assert_equals_engine(with_budget, "runs = 20\n" + MODELS + job, (*ALL, "fallbacks"), vary=vary)
    assert all(any(run[name] for run in runs) for name in ("refused", "fallbacks", "overshoot_usd", "failed"))
