"""Messages and progress bars. Both go to standard error, when the logger allows INFO."""

import logging
import sys
from typing import Any

log = logging.getLogger("citeprompt")


def progress(description: str, total: float | None = None, unit: str = "row") -> Any:
    """A tqdm bar with the time left. Work that ends within a second shows none."""
    from tqdm import tqdm

    pause = 1 if sys.stderr.isatty() else 20  # a log file gets few lines
    return tqdm(
        desc=description,
        total=total,
        unit=unit,
        disable=not log.isEnabledFor(logging.INFO),
        delay=pause,
        mininterval=pause,
        maxinterval=60,
        smoothing=0,
        leave=False,
    )


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
