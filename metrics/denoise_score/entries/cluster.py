"""Scores entries on an existing Dask cluster, whose workers see the files under the same paths."""

import functools
import logging
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError, as_completed

from denoise_score.engine.workers import Workers
from denoise_score.entries.outcome import Outcome, score_entry
from denoise_score.entries.packing import Entry
from denoise_score.errors import Fault, SetupError
from denoise_score.inputs.challenge import Challenge
from denoise_score.metrics.metric import Engine
from denoise_score.scoring import Scorer

_CONNECT_SECONDS = 10


def _task(
    open_challenge: Callable[[], Challenge], engine: Engine, secret: str, entry: Entry
) -> Outcome:
    if not entry.path.exists():
        detail = "a worker cannot see this entry; mount it there under the same path"
        raise SetupError(Fault(str(entry.path), "no shared file system", detail))
    return score_entry(entry, open_challenge(), Scorer(engine, Workers()), secret)


def score_on_cluster(
    address: str,
    open_challenge: Callable[[], Challenge],
    engine: Engine,
    entries: Mapping[str, Entry],
    secret: str,
) -> Iterator[tuple[str, Outcome]]:
    """Each entry's name and outcome, in the order in which the cluster finishes them."""
    try:
        from distributed import Client, KilledWorker

        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ImportError as error:
        detail = 'in a clone of denoise-score, run: pip install ".[cluster]"'
        raise SetupError(Fault("Dask", "not installed", detail)) from error
    except (OSError, ValueError) as error:
        raise SetupError(Fault(address, "no Dask scheduler", str(error))) from error
    with client:
        if entries and not client.nthreads():
            logging.getLogger(__name__).info("the cluster has no workers yet; waiting for one")
        executor = client.get_executor(pure=False)
        task = functools.partial(_task, open_challenge, engine, secret)
        names = {executor.submit(task, entry): name for name, entry in entries.items()}
        for future in as_completed(names):
            try:
                yield names[future], future.result()
            except (CancelledError, KilledWorker) as error:
                detail = "it closed, or workers kept dying on this entry; run again to resume"
                raise SetupError(Fault(names[future], "the cluster failed", detail)) from error
