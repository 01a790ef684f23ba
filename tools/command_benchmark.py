"""Times each command and both runners at the usual size, and at ten times that.

usage: command_benchmark.py BUILD/bin
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

Commands = dict[str, list[str]]


def measure(line: list[str]) -> tuple[float, float]:
    """Seconds, and the megabytes of the largest process."""
    start = time.perf_counter()
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != 0:
        sys.exit(f"failed: {' '.join(line)}")
    return time.perf_counter() - start, usage.ru_maxrss / 1e3


def write_shapes(name: str, count: int) -> list[str]:
    sizes = random.Random(count).sample(range(40**3), count)
    lines = (f"{s % 40 + 1}x{s // 40 % 40 + 1}:{s // 40 % 40 + 1}x{s // 1600 + 1}\n" for s in sizes)
    Path(name).write_text("".join(lines))
    return ["--op", "matmul", "--shapes", name]


def write_run(name: str, count: int) -> None:
    """Copies of the records in sample.json, a line at a time so that this process stays small."""
    run = json.loads(Path("sample.json").read_text())
    records = run.pop("records")
    ids = [f"matmul/{records[i % len(records)]['variant']}/{i + 1}x8:8x8" for i in range(count)]
    run |= {"expected": ids, "shard": {"number": 1, "count": 1, "all": ids}}
    with open(name, "w") as file:
        file.write(json.dumps(run)[:-1] + ', "records": [')
        for i in range(count):
            record = records[i % len(records)] | {"problem": f"{i + 1}x8:8x8"}
            file.write(("," if i else "") + json.dumps(record, separators=(",", ":")) + "\n")
        file.write("]}")


def write_model(name: str, nodes: int) -> None:
    blocks = nodes // 4
    body = "".join(
        f"a{i} = MatMul(t{i}, w) b{i} = Relu(a{i}) c{i} = Add(b{i}, t0) t{i + 1} = Softmax(c{i})\n"
        for i in range(blocks)
    )
    Path(name).write_text(
        '<ir_version: 10, opset_import: ["" : 21]>\n'
        f"g (float[32, 64] t0, float[64, 64] w) => (float[32, 64] t{blocks}) {{\n{body}}}\n"
    )


def commands(folder: Path, scale: int) -> Commands:
    """The counts in the names are those at scale 1."""
    command, suite = str(folder / "kernelgate"), str(folder / "kernelgate-cpu")
    listed = write_shapes("listed.txt", 1000 * scale)
    checked = [*write_shapes("checked.txt", 1000 * scale), "--variant", "f32_eigen"]
    timed = [*write_shapes("timed.txt", 4 * scale), "--variant", "f32_eigen"]
    write_run("big.json", 10_000 * scale)
    write_model("model.onnxtxt", 200 * scale)
    ours = {
        "list, 1,000 shapes": ["list", "--suite", suite, *listed],
        "run --no-timing, 1,000 shapes": ["run", "--no-timing", *checked],
        "run, 4 shapes": ["run", *timed, "--out", "timed.json"],
        "compare, 4 shapes": ["compare", *timed],
        "accept, 4 cases": ["accept", "timed.json"],
        "gate --against-suite, 4 shapes": ["gate", *timed, "--against-suite", suite],
        "diff, 10,000 cases": ["diff", "big.json", "big.json"],
        "accept, 10,000 cases": ["accept", "big.json", "--baseline", f"base{scale}"],
        "merge, 10,000 cases": ["merge", "big.json", "--out", "merged.json"],
        "publish, 10,000 cases": ["publish", "big.json", "--store", f"s{scale}", "--commit", "a"],
        "changes, 10,000 cases": ["changes", "--store", f"s{scale}"],
        "dashboard, 10,000 cases": ["dashboard", "--store", f"s{scale}", "--out", f"site{scale}"],
        "model compare, 200 nodes": ["model", "compare", "model.onnxtxt"],
        "model plan, 200 nodes": ["model", "plan", "model.onnxtxt", "--min-snr", "30"],
    }
    return {name: [command, *line] for name, line in ours.items()} | {
        "GoogleTest, 1,000 shapes": [suite, *checked],
        "Google Benchmark, 4 shapes": [suite, *timed, "--benchmark_min_time=0.01s"],
    }


def cell(line: list[str], repeats: int = 1) -> str:
    seconds, megabytes = min(measure(line) for _ in range(repeats))
    return f"{seconds:.3g} s, {megabytes:.0f} MB"


def main() -> None:
    folder = Path(sys.argv[1]).resolve()
    command = str(folder / "kernelgate")
    baseline = str(Path(__file__).resolve().parent.parent / "results/baselines")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        print("| Command | Usual | Ten times |\n|---|---|---|")
        for name, line in {
            "--help": ["--help"],
            "list, built-in cases": ["list"],
            "diff, built-in baseline": ["diff", baseline, baseline],
        }.items():
            print(f"| {name} | {cell([command, *line], 5)} | |", flush=True)
        measure([command, "run", "--op", "matmul", "--shape", "8x8:8x8", "--out", "sample.json"])
        usual = {name: cell(line) for name, line in commands(folder, 1).items()}
        for name, line in commands(folder, 10).items():
            print(f"| {name} | {usual[name]} | {cell(line)} |", flush=True)


if __name__ == "__main__":
    main()
