"""One line of the benchmark's table."""


def judge(label: str, figure: str, target: str, met: bool) -> bool:
    """Prints a figure beside its target, and returns `met`."""
    print(f"{label:<34}{figure:<60}{target:<18}{'ok' if met else 'MISSED'}", flush=True)
    return met
