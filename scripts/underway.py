#!/usr/bin/env python3
"""How often `fansim forecast` holds: underway.py FANSIM REQUESTS.csv SLOTS SHARE_FINISHED TRIALS

REQUESTS.csv is the WEKA set of docs/validation.md. Each trial starts 300 of its agents, picked at random, on so
many slots, cuts the job's log when that share has finished, and compares the forecast with the whole job.
"""
import csv
import heapq
import itertools
import json
import random
import statistics
import subprocess
import sys

WORKERS = 300
# USD per million input tokens, by the first name that fits. A cache read costs a tenth of that, and output five times.
RATES = {"opus-4-1": 15, "opus": 5, "sonnet": 3, "haiku": 1}


def end_and_cost(request):
    rate = next(rate for name, rate in RATES.items() if name in request["model"])
    tokens = int(request["input_tokens"]) - 0.9 * int(request["prefix_reused_tokens"]) + 5 * int(request["output_tokens"])
    return float(request["t_s"]) + float(request["api_time_s"] or 0), rate * tokens / 1e6


def forecast(fansim, job, now):
    """From each agent's total over the requests that had ended by `now`."""
    lines = ["worker,status,start_time,duration_s,cost_usd"]
    for worker, (start, last, requests) in enumerate(job):
        if ended := [(end, cost) for end, cost in requests if start + end <= now]:
            status = "running" if last > now else "done"
            lines.append(f"{worker},{status},{start:.2f},{max(ended)[0]:.2f},{sum(cost for _, cost in ended):.6f}")
    command = [fansim, "forecast", "-", "--workers", str(WORKERS), "--runs", "200", "--json"]
    return json.loads(subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, check=True).stdout)


def trial(fansim, agents, slots, share):
    free_at, job = [0.0] * slots, []
    for requests in agents:
        start = heapq.heappop(free_at)
        job.append((start, start + max(requests)[0], requests))
        heapq.heappush(free_at, job[-1][1])
    ends = sorted(last for _, last, _ in job)
    now = ends[round(share * WORKERS) - 1]
    told, bill = forecast(fansim, job, now), sum(cost for requests in agents for _, cost in requests)
    low, middle, high = (told[f"spent_usd_{end}"] for end in ["p05", "p50", "p95"])
    soonest, latest = told["time_left_s_p05"], told["time_left_s_p95"]
    return low <= bill <= high, soonest <= ends[-1] - now <= latest, middle / bill - 1, (high - low) / middle, latest / soonest


def main(fansim, path, slots, share, trials):
    with open(path, newline="") as file:
        groups = itertools.groupby(csv.DictReader(file), lambda row: (row["trace"], row["agent"]))
        agents = [list(map(end_and_cost, rows)) for _, rows in groups]
    luck = random.Random(0)
    results = list(zip(*(trial(fansim, luck.sample(agents, WORKERS), int(slots), float(share)) for _ in range(int(trials)))))
    (bill, time), (error, width, ratio) = map(statistics.mean, results[:2]), map(statistics.median, results[2:])
    print(f"bill held {bill:.1%}, error {error:+.1%}, width {width:.0%}; time left held {time:.1%}, p95 / p05 {ratio:.0f}")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 6 else __doc__)
