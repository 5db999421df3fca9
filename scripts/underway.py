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
KEPT = ["model", "input_tokens", "output_tokens", "prefix_reused_tokens", "api_time_s"]


def end(request):
    return float(request["t_s"]) + float(request["api_time_s"] or 0)


def forecast(fansim, job, now):
    """From the requests that had ended by `now`, of agents given as (start, end, requests)."""
    lines = [",".join(["worker", "status", "start_time", *KEPT])]
    for worker, (start, last, requests) in enumerate(job):
        status = "running" if last > now else "done"
        lines += [",".join([str(worker), status, f"{start + float(request['t_s']):.2f}", *(request[key] for key in KEPT)])
                  for request in requests if start + end(request) <= now]
    runs = "20" if now == float("inf") else "1000"
    command = [fansim, "forecast", "-", "--workers", str(WORKERS), "--running", "status=running", "--runs", runs, "--json"]
    return json.loads(subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, check=True).stdout)


def trial(fansim, agents, slots, share):
    free_at, job = [0.0] * slots, []
    for requests in agents:
        start = heapq.heappop(free_at)
        job.append((start, start + max(map(end, requests)), requests))
        heapq.heappush(free_at, job[-1][1])
    ends = sorted(last for _, last, _ in job)
    now = ends[round(share * WORKERS) - 1]
    told, bill = forecast(fansim, job, now), forecast(fansim, job, float("inf"))["spent_so_far_usd"]
    low, middle, high = (told[f"spent_usd_{end}"] for end in ["p05", "p50", "p95"])
    soonest, latest = told["time_left_s_p05"], told["time_left_s_p95"]
    return low <= bill <= high, soonest <= ends[-1] - now <= latest, middle / bill - 1, (high - low) / middle, latest / soonest


def main(fansim, path, slots, share, trials):
    with open(path, newline="") as file:
        agents = [list(rows) for _, rows in itertools.groupby(csv.DictReader(file), lambda row: (row["trace"], row["agent"]))]
    luck = random.Random(0)
    results = list(zip(*(trial(fansim, luck.sample(agents, WORKERS), int(slots), float(share)) for _ in range(int(trials)))))
    (bill, time), (error, width, ratio) = map(statistics.mean, results[:2]), map(statistics.median, results[2:])
    print(f"bill held {bill:.1%}, error {error:+.1%}, width {width:.0%}; time left held {time:.1%}, p95 / p05 {ratio:.0f}")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 6 else __doc__)
