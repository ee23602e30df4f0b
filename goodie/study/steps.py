"""What the workflow's rules do. Each leaves a receipt, and puts its results in the store."""

import os
import re
import traceback
import zipfile
from contextlib import ExitStack, suppress
from pathlib import Path

from goodie.data.graph import Graph
from goodie.files import write_text
from goodie.study import folder as study_folder
from goodie.study.cards import claim_card
from goodie.study.cost import trial_seconds
from goodie.study.embeddings import embedding
from goodie.study.inventory import ANY_ORIGIN, origin
from goodie.study.plan import Plan
from goodie.study.projections import project
from goodie.study.store import DamagedRecordError
from goodie.study.trial import Trial


def prepare(plan: Plan, name: str) -> None:
    """Put the graph in the store, so that compute jobs need no network and no reader."""
    dataset, store, data = plan.datasets[name], plan.store, plan.request.data
    fingerprint, last_origin = store.dataset(name) or ("", "")
    found, sound = origin(dataset, data), False
    if found in (ANY_ORIGIN, last_origin):
        with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            sound = Graph.load(store.graph_path(fingerprint)).fingerprint == fingerprint
    if not sound:
        from goodie.data.load import load

        graph = load(dataset, data)
        graph.save(store.graph_path(fingerprint := graph.fingerprint))
        store.note_dataset(name, fingerprint, found)
    write_text(plan.receipt("prepare", name), fingerprint)


def _graph(plan: Plan, dataset: str) -> Graph:
    return Graph.load(plan.store.graph_path(plan.receipt("prepare", dataset).read_text()))


def embed(plan: Plan, name: str) -> None:
    job = plan.embeddings[name]
    assert job.embedding is not None
    embedding(_graph(plan, job.dataset.name), *job.embedding, plan.store)
    write_text(plan.receipt("embed", name), "")


def trial_log(plan: Plan, trial: Trial) -> Path:
    """It exists while the trial runs, and stays if the trial fails."""
    return plan.folder / "logs" / "trials" / (re.sub(r"[^\w.=+]", "-", str(trial))[:200] + ".log")


def _is_finished(plan: Plan, trial: Trial, fingerprint: str) -> bool:
    key = trial.key(fingerprint)
    if trial.identity in plan.study.projected and not plan.store.projection_path(key).exists():
        return False
    with suppress(DamagedRecordError):
        return plan.store.get(key) is not None
    return False


def run(plan: Plan, name: str) -> None:
    job = plan.jobs[name]
    graph = _graph(plan, job.dataset.name)
    trials = [trial for trial in job.trials if not _is_finished(plan, trial, graph.fingerprint)]
    # On a retry, a method that took the process down goes last, so that the others get their turn.
    suspects = {trial.method.name for trial in trials if trial_log(plan, trial).exists()}
    trials.sort(key=lambda trial: trial.method.name in suspects)
    with ExitStack() as stack:
        if trials and plan.request.jobs_per_card and plan.request.device != "cpu":
            seat = claim_card(plan.store.root / "cards", plan.request.jobs_per_card)
            os.environ["CUDA_VISIBLE_DEVICES"] = stack.enter_context(seat)
        print(f"{len(trials)} trials, CUDA_VISIBLE_DEVICES={os.getenv('CUDA_VISIBLE_DEVICES', '')}")
        if trials:
            _train(plan, name, graph, trials)
    write_text(plan.receipt("run", name), "")


def _train(plan: Plan, name: str, graph: Graph, trials: list[Trial]) -> None:
    import torch

    from goodie.study.runner import Runner
    from goodie.training.device import pick_device

    torch.set_num_threads(1)
    runner, starved = Runner(graph, pick_device(plan.request.device), plan.store), False
    progress = plan.receipt("progress", name)
    progress.parent.mkdir(exist_ok=True)
    for trial in trials:
        log = trial_log(plan, trial)
        write_text(log, f"{trial} started and did not end. See logs/run/{name}.log.\n")
        try:
            record, fit = runner.run(trial)
            if trial.identity in plan.study.projected and fit.embedding is not None:
                project(plan.store, record["key"], fit.embedding.cpu().numpy(), graph.labels)
        except (Exception, SystemExit) as error:
            starved |= isinstance(error, MemoryError | torch.OutOfMemoryError)
            starved |= "can't allocate memory" in str(error)  # torch's CPU allocator
            write_text(log, traceback.format_exc())
            print(f"{trial}: failed, see {log}", flush=True)
            continue
        plan.store.put(record)
        log.unlink()
        print(f"{trial}: {record['seconds']} s", flush=True)
        with progress.open("a") as file:
            print(trial_seconds(trial), file=file)
    if starved:
        raise MemoryError("A trial ran out of memory. The job fails, to be retried with more.")


def aggregate(plan: Plan) -> None:
    study_folder.write_results(plan.folder, plan.store, list(plan.inventory().done.values()))


def failures(plan: Plan) -> list[str]:
    """A line for each trial that was asked for and has no record."""
    done, lines = plan.inventory().done, []
    for name, job in plan.jobs.items():
        for trial in job.trials:
            if trial not in done:
                own = trial_log(plan, trial)
                log = own if own.exists() else plan.folder / "logs" / "run" / f"{name}.log"
                lines.append(f"{trial}: see {log}" if log.exists() else f"{trial}: never started")
    return lines
