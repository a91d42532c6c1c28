"""The speed targets, for those runs that were made."""

from collections.abc import Iterator, Mapping

from benchmarks.harness.results import Figures, Target
from benchmarks.race.tools import TOOLS, Ours

Results = Mapping[tuple[str, str], Figures]  # by size and tool

READS_ENOUGH = 0.945  # 95%, to the nearest point
# what, figure, size, our tool, the most that it may be of pr-agent's
AGAINST_PR_AGENT = (
    ("Wall time, depth: quick", "wall", "small", "ours-quick", 0.5),
    ("Wall time, depth: quick", "wall", "medium", "ours-quick", 0.5),
    ("Wall time", "wall", "small", "ours", 0.7),
    ("Wall time", "wall", "medium", "ours", 0.7),
    ("CPU", "cpu", "small", "ours", 0.5),
    ("Peak memory", "memory", "small", "ours", 0.5),
)
# With thinking, on the small change: what, our tool, pr-agent on the same findings, the most of its time.
# The scripted verifier rules at once, so `ours` is a verified review that needs no look-up.
WITH_THINKING = (
    ("a clean change", "ours-clean", "pr-agent-clean", 0.8),
    ("depth: quick", "ours-quick", "pr-agent", 0.85),
    ("verified with no look-up", "ours", "pr-agent", 1.45),
)
SECONDS_OUTSIDE, API_REQUESTS, INSTALLED_MEGABYTES, HELP_SECONDS = 2, 10, 130, 0.3


def targets(results: Results, diff_tokens: Mapping[str, int], help_seconds: float) -> Iterator[Target]:
    for what, figure, size, tool, most in AGAINST_PR_AGENT:
        if (size, tool) in results and (size, "pr-agent") in results:
            pair = results[size, tool][figure], results[size, "pr-agent"][figure]
            yield Target(f"{what}, {size}, against pr-agent", *pair, most)
    ours = {size: figures for (size, tool), figures in results.items() if tool == "ours"}
    if "large" in ours:
        yield from _large(ours["large"], {tool: f for (size, tool), f in results.items() if size == "large"})
        yield Target(
            "Input tokens, large, against the diff", ours["large"]["input"], diff_tokens["large"], 1.4
        )
    if "small" in ours:
        yield Target("Seconds outside model calls, small", ours["small"]["outside"], SECONDS_OUTSIDE)
    if ours:
        yield Target("API requests, the most", max(figures["api"] for figures in ours.values()), API_REQUESTS)
    if sizes := [figures["size"] for figures in ours.values() if "size" in figures]:
        yield Target("Installed MB", sizes[0], INSTALLED_MEGABYTES)
    if help_seconds:
        yield Target("Seconds for --help", help_seconds, HELP_SECONDS)


def thinking_targets(results: Results) -> Iterator[Target]:
    for what, tool, rival, most in WITH_THINKING:
        if ("small", tool) in results and ("small", rival) in results:
            pair = results["small", tool]["wall"], results["small", rival]["wall"]
            yield Target(f"Wall time with thinking, {what}, small, against pr-agent", *pair, most)


def _large(ours: Figures, tools: Mapping[str, Figures]) -> Iterator[Target]:
    rivals = {
        name: figures["wall"]
        for name, figures in tools.items()
        if not isinstance(TOOLS[name], Ours) and TOOLS[name].posts and figures["read"] >= READS_ENOUGH
    }
    if rivals:
        fastest = min(rivals, key=rivals.__getitem__)
        name = f"Wall time, large, against {fastest} (the fastest that reads 95% and posts)"
        yield Target(name, ours["wall"], rivals[fastest], 0.5)
    if "gito" in tools:
        yield Target("Wall time, large, against gito", ours["wall"], tools["gito"]["wall"])
