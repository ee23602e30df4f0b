"""What the workflow's rules do. Only these change the store and a study's results."""

import math
import os
import traceback
from contextlib import ExitStack, suppress
from dataclasses import replace

from goodie.data.graph import Graph
from goodie.errors import UserError, is_out_of_memory
from goodie.files import write_text
from goodie.records.about import About
from goodie.records.runs import write_projections, write_runs
from goodie.records.store import Store
from goodie.spec.trial import Trial
from goodie.study.blocks import Block, members
from goodie.study.cards import claim_card, seats_needed, visible_cards
from goodie.study.contents import origin, seen_in
from goodie.study.derived import embedding, embedding_path, project
from goodie.study.folder import Folder
from goodie.study.memory import card_megabytes
from goodie.study.plan import Plan
from goodie.study.request import Request
from goodie.study.soundness import fault
from goodie.study.study import load_study


def take_in(plan: Plan) -> None:
    """Store what was imported, and note the datasets, so that jobs count the same records."""
    for name in plan.datasets:
        if (seen := plan.content(name).seen).fingerprints and seen != plan.last_seen(name):
            plan.note(name, seen)
    store, (records, projections) = plan.store, plan.imported
    store.put_all([one for key, one in records.items() if not store.record_path(key).exists()])
    for key in projections:
        if store.record_path(key).exists() and not store.projection_path(key).exists():
            write_text(store.projection_path(key), projections[key])


def adopt(plan: Plan) -> None:
    """Take in what was imported, and move aside what is to be trained again."""
    take_in(plan)
    redone = (plan.record(trial) for trial in plan.pending if plan.is_stale(trial))
    stale = [record["key"] for record in redone if record and plan.request.retrain_stale]
    for reason, keys in (("damaged", plan.damaged), ("stale", stale)):
        for key in keys:
            with suppress(FileNotFoundError):  # another study's run got there first
                plan.store.set_aside(key, reason)


def _plan(request: Request, dataset: str, graph: Graph | None = None) -> Plan:
    """Of one dataset, and of the store alone, which has adopted all that counts."""
    study = load_study(request.study, request.data, dataset, graph)
    study = replace(study, trials=study.narrowed(request.only, strict=False))
    return Plan(replace(request, only={}), study, adopted=True, graph=graph)


def prepare(request: Request, name: str) -> None:
    """Put the graph in the study's folder, so that compute jobs need no network and no reader."""
    plan = _plan(request, name)
    graph = plan.datasets[name].load(request.data)
    plan.note(name, seen_in(graph, origin(plan.datasets[name].source, request.data)))
    graph.save(plan.folder.graph(name))


def probe(request: Request) -> None:
    """Try every card where the training jobs will run, so that a wrong set-up fails only once."""
    import torch

    from goodie.records.provenance import versions
    from goodie.study.runner import hardware
    from goodie.training.device import pick_device

    devices = [pick_device(request.device)]
    if devices[0].type == "cuda":
        devices += [pick_device(f"cuda:{card}") for card in range(1, torch.cuda.device_count())]
    lines = [*map(hardware, devices), versions(), ""]
    write_text(Folder(request.out / request.study.stem).device, "\n".join(lines))


def embed(request: Request, dataset: str, kind: str, seed: str) -> None:
    """The output is a link into the store, where all studies share the embedding."""
    folder, store = Folder(request.out / request.study.stem), Store(request.out)
    given = (Graph.load(folder.graph(dataset)), kind, int(seed), store)
    embedding(*given)
    link = folder.embedding(dataset, kind, seed)
    link.symlink_to(os.path.relpath(embedding_path(*given), link.parent))


def train(request: Request, *words: str) -> None:
    """`words` are a block's, and then the attempt's number.

    A trial that raises an error leaves a gap in the file. Only a lack of memory is retried.
    """
    block, is_retry = Block(*words[:5]), words[5:] not in ((), ("1",))
    file = Folder(request.out / request.study.stem).graph(block.dataset)
    graph = Graph.load(file) if file.exists() else None  # a block that is stored whole needs none
    plan = _plan(request, block.dataset, graph)
    if not (wanted := members(plan.conditions, block)):
        raise UserError(f"{request.study} changed during the run, and lost {block}. Run again.")
    # A trial still awaits its search only if one of the candidates failed.
    trials = [trial for trial in plan.unfinished(wanted) if not trial.search]
    running = plan.folder.live("running")
    # On a retry, a method that took the process down goes last, so that the others get their turn.
    suspects = {trial.method.name for trial in trials if (running / trial.identity).exists()}
    trials.sort(key=lambda trial: trial.method.name in suspects)
    with ExitStack() as stack:
        shares = trials and request.jobs_per_card and request.device != "cpu"
        if shares and (cards := visible_cards(request.device)):
            seats = request.jobs_per_card
            size = math.inf if is_retry else max(map(card_megabytes, trials))
            needed = {card: seats_needed(card, seats, size) for card in cards}
            seat = claim_card(plan.store.root / "cards", needed, seats)
            os.environ["CUDA_VISIBLE_DEVICES"] = stack.enter_context(seat)
        print(f"{len(trials)} trials, CUDA_VISIBLE_DEVICES={os.getenv('CUDA_VISIBLE_DEVICES', '')}")
        if trials:
            _run(plan, graph or Graph.load(file), trials)
    plan.record.cache_clear()
    write_runs(plan.folder.cell(block), list(filter(None, map(plan.record, wanted))))


def _run(plan: Plan, graph: Graph, trials: list[Trial]) -> None:
    import torch

    from goodie.study.runner import Runner
    from goodie.training.device import pick_device

    torch.set_num_threads(1)
    runner, starved = Runner(graph, pick_device(plan.request.device), plan.store), False
    plan.folder.live("ended").mkdir(parents=True, exist_ok=True)
    for trial in trials:
        log, marker = plan.folder.trial_log(trial), plan.folder.live("running") / trial.identity
        write_text(marker, str(trial))
        print(f"{trial}: ", end="", flush=True)
        try:
            plan.record.cache_clear()  # an equivalent trial may just have ended
            if not (record := plan.copy_record(trial)):
                record, fit = runner.run(trial)
                if wrong := fault(record):
                    raise ValueError(f"Its record can't be kept: {wrong}")
                if trial.identity in plan.study.projected and fit.embedding is not None:
                    project(plan.store, record["key"], fit.embedding.cpu().numpy(), graph.labels)
        except Exception as error:
            starved |= is_out_of_memory(error)
            write_text(log, traceback.format_exc())
            print(traceback.format_exc(), flush=True)
        else:
            plan.store.put(record)
            log.unlink(missing_ok=True)
            print(f"{record['seconds']} s", flush=True)
        marker.replace(plan.folder.live("ended") / trial.identity)
    if starved:
        raise MemoryError("A trial ran out of memory. The job fails, to be retried with more.")


def aggregate(plan: Plan) -> None:
    """With the records of the whole study, also when the run was narrowed."""
    write_projections(plan.folder.runs, [plan.projection(r["key"]) for r in plan.results])
    write_text(About.path(plan.folder.runs), plan.study.about.text())
    write_runs(plan.folder.runs, plan.results)
