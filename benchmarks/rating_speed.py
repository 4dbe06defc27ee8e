"""Rating speed over HTTP, on a PostgreSQL server of its own: `python -m benchmarks.rating_speed`.

It needs ../shared/tools. With --label-studio VENV it measures that peer in the same run.
It exits with 1 if a ratio misses its bound.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import django

from tests.support.deployment import ROOT, Deployment, free_port, scratch_database
from tests.support.services import running_postgresql

TOOLS = ROOT.parent / "shared" / "tools"
RATERS = 16
# What is compared runs in turns, so that a change in the machine's speed touches both sides.
TURNS = 3
RESEARCHER_PAGES = [
    "",
    "questions/",
    "data/",
    "raters/",
    "crowd/",
    "crowd/review/",
    "generate/",
    "judges/",
    "judges/new/",
    "metrics/",
    "settings/",
    "report/",
]
PRINT_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def write_items(path: Path, count: int) -> Path:
    """Three texts of 800 characters an item, like those that the peer's benchmark imports."""
    rng = random.Random(1)
    words = ["".join(rng.choices("etaoinshrdlucmfwyp", k=rng.randint(2, 9))) for _ in range(5000)]
    corpus = " ".join(rng.choices(words, k=500_000))
    with path.open("w") as file:
        file.write("id,original,alpha,beta\n")
        for number in range(count):
            starts = [rng.randrange(len(corpus) - 800) for _ in range(3)]
            file.write(",".join([str(number), *(corpus[start : start + 800] for start in starts)]) + "\n")
    return path


def new_study(site: Deployment, slug: str, items: int, raters_per_item: int) -> float:
    """Gives the seconds that `import_items` took, the command's start included."""
    site.run("create_study", slug, "--template", "argument-triplets", "--raters-per-item", raters_per_item)
    seconds = 0.0
    for first in range(0, items, 50_000):  # each file stays under the size limit
        file = write_items(site.folder / "items.csv", min(items - first, 50_000))
        if first:
            header, *rows = file.read_text().splitlines(keepends=True)
            file.write_text(header + "".join(f"{first}-{row}" for row in rows))
        started = time.perf_counter()
        site.run("import_items", slug, file)
        seconds += time.perf_counter() - started
    return seconds


def rate(site: Deployment, slug: str, seconds: int) -> Any:
    links = site.run("invite", slug, "--count", RATERS).stdout
    command = [sys.executable, str(TOOLS / "rate.py"), "--seconds", str(seconds)]
    result = json.loads(
        subprocess.run(command, input=links, capture_output=True, text=True, check=True).stdout
    )
    if result["errors"]:
        sys.exit(f"The scripted raters met errors: {result}")
    return result


@contextmanager
def served(server_url: str) -> Iterator[Deployment]:
    with tempfile.TemporaryDirectory() as folder, scratch_database(server_url) as url:
        site = Deployment(Path(folder), url)
        try:
            site.serve("--workers", 2)
            yield site
        finally:
            site.close()


def run_peer(command: list[str]) -> Any:
    done = subprocess.run(command, check=False, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"Label Studio failed:\n{done.stderr[-3000:]}")
    return json.loads(done.stdout)


def our_turn(server: Any) -> dict[str, float]:
    with served(server.url) as site:
        start = new_study(site, "tiny", 1, 3)
        whole = new_study(site, "study", 10_000, 3)
        load = rate(site, "study", 20)
    return {"cycles/s": load["per_s"], "p95 ms": load["p95_ms"], "import s": whole, "of it start s": start}


def their_turn(command: list[str]) -> dict[str, float]:
    theirs = run_peer(command)
    load = theirs["load"]
    return {"cycles/s": load["per_s"], "p95 ms": load["p95_ms"], "import s": theirs["import_s"]}


def medians(name: str, turns: list[dict[str, float]]) -> dict[str, float]:
    print(name)
    for key in turns[0]:
        print(f"  {key}: {', '.join(f'{turn[key]:.4g}' for turn in turns)}")
    return {key: median(turn[key] for turn in turns) for key in turns[0]}


def against_peer(server: Any, peer: str | None) -> list[bool]:
    if not peer:
        medians("Jurybox", [our_turn(server) for _ in range(TURNS)])
        return []
    command = [sys.executable, str(TOOLS / "label_studio_baseline.py"), peer]
    command += ["--pg-port", str(server.port), "--port", str(free_port())]
    version = run_peer([*command, "--prepare"])["version"]
    turns = [(our_turn(server), their_turn(command)) for _ in range(TURNS)]
    ours = medians("Jurybox", [turn for turn, _ in turns])
    theirs = medians(f"Label Studio {version}", [turn for _, turn in turns])
    faster, imports = ours["cycles/s"] / theirs["cycles/s"], theirs["import s"] / ours["import s"]
    print(f"Rating is {faster:.1f} times as fast (at least 10), and importing {imports:.1f} (at least 3)")
    started = theirs["import s"] / (ours["import s"] - ours["of it start s"])
    print(f"Without the command's start, as the peer is timed, importing is {started:.1f} times as fast")
    return [faster >= 10, imports >= 3]


def peak_megabytes(site: Deployment, *arguments: str) -> float:
    """Through a small go-between, since a child's peak starts from its parent's size."""
    command = [sys.executable, "-c", PRINT_PEAK, *site.command, *arguments]
    return int(subprocess.run(command, env=site.env, check=True, stdout=subprocess.PIPE).stdout) / 1024


def at_scale(server: Any) -> list[bool]:
    with served(server.url) as small, served(server.url) as large:
        new_study(small, "study", 1000, 8)
        new_study(large, "study", 100_000, 4)
        os.environ.update(DATABASE_URL=large.env["DATABASE_URL"], DJANGO_SETTINGS_MODULE="config.settings")
        django.setup()
        from benchmarks.large_study import fill_with_simulated_ratings, time_pages

        fill_with_simulated_ratings("study", rounds=3, raters=2000)
        rates = [[rate(site, "study", 6)["per_s"] for site in (small, large)] for _ in range(TURNS)]
        few, many = (sum(column) / len(rates) for column in zip(*rates, strict=True))
        print(f"1,000 items: {few:.0f} cycles/s. 100,000 items and 300,000 ratings: {many:.0f} cycles/s")
        print(f"A cycle takes {few / many:.2f} times as long (at most 1.3)")
        pages = time_pages(["/", *(f"/studies/study/{page}" for page in RESEARCHER_PAGES)])
        for page, seconds in pages.items():
            print(f"  {page}: {seconds:.2f} s (under 1)")
        little, much = (peak_megabytes(site, "export", "study") for site in (small, large))
        print(f"Exporting peaks at {little:.0f} MB and at {much:.0f} MB (at most 1.5 times as much)")
    return [few / many <= 1.3, max(pages.values()) < 1, much / little <= 1.5]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--label-studio", metavar="VENV", help="holds `pip install label-studio gunicorn`")
    parser.add_argument("--only", choices=["peer", "scale"])
    options = parser.parse_args()
    if not TOOLS.is_dir():
        sys.exit("This benchmark needs ../shared/tools.")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled, as the peer is
    os.environ["SECRET_KEY"] = "only-for-this-benchmark"
    with running_postgresql() as server:
        met = against_peer(server, options.label_studio) if options.only != "scale" else []
        met += at_scale(server) if options.only != "peer" else []
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
