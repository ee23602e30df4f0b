"""Uses what the docs of 9c7e697 offer. Run it in a copy of this folder."""

import json
import subprocess
import sys
from pathlib import Path

import torch
from click.testing import CliRunner
from torch_geometric.datasets import KarateClub

import goodie
from goodie.cli.main import main


def command(line):
    if line.startswith("reproduce"):
        return subprocess.check_output([sys.executable, "-m", "goodie", *line.split()], text=True)
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


torch.manual_seed(0)
data = KarateClub()[0]
data.x[torch.rand(data.x.shape) < 0.9] = torch.nan
data.train_mask = torch.arange(34) % 2 == 0

result = goodie.fit(data, method="goodie", seed=1, device="cpu", lambda_=0.1, max_epochs=3)
assert isinstance(result, goodie.Result)
assert (result.predictions.shape, result.probabilities.shape) == ((34,), (34, 4))
assert (result.embeddings.shape, result.attention.shape) == ((34, 64), (34, 2))
assert (result.method, result.settings["lambda"]) == ("goodie", 0.1)
# The changelog's step: `auto` scores only the method that it uses, and takes no network's setting.
assert set(goodie.fit(data, "auto").held_out_accuracy) == {"quilt"}
try:
    goodie.fit(data, "no such method")
except goodie.UserError as error:
    assert isinstance(error, ValueError)
else:
    raise AssertionError

x = goodie.propagate_features(data.x, data.edge_index, steps=40)
y = goodie.propagate_labels(
    data.y, data.edge_index, mask=data.train_mask, alpha=0.9, steps=50, num_classes=4
)
model = goodie.Goodie(34, 4, hidden_channels=8, out_channels=4, fusion="attention", cached=True)
z, attention = model.embed(x, y, data.edge_index)
assert torch.equal(model.classify(z, data.edge_index), model(x, y, data.edge_index))
for scaled in (False, True):
    assert goodie.pseudocon_loss(z, y.argmax(1), y.amax(1), tau=0.01, scaled=scaled).isfinite()

RUN = "run --dataset synthetic --mask structural --missing-rate 0.5 --seeds 0 --device cpu --json"
TRAINED = "learning_rate=0.01 hidden=8 max_epochs=2 patience=2"
for method, settings in {
    "goodie": f"{TRAINED} alpha=0.8 tau=0.1 lambda=0.5 fusion=sum contrast=pseudocon "
    "label_step=restore aggregation=symmetric output_activation=true",
    "fp --task link --threads 1 --data . --out kept": f"{TRAINED} dropout=0.1",
    "lp": "alpha=0.5",
    "correct-smooth": f"{TRAINED} eval_dropout=no alpha=0.5 autoscale=0",
    "gcnmf": f"{TRAINED} components=2",
    "fisf": f"{TRAINED} decay=0.5 beta=0.5 gamma=0.5",
}.items():
    changes = " ".join(f"--set {setting}" for setting in settings.split())
    record = json.loads(command(f"{RUN} --method {method} {changes}"))
    assert set(Path("sample/runs.csv").read_text().partition("\n")[0].split(",")) <= set(record)

command(
    "predict --nodes examples/members.csv --edges examples/friendships.csv --label team --id id "
    "--ignore name --method lp --seed 1 --device cpu --out teams.csv"
)
assert Path("teams.csv").read_text().startswith("id,prediction,probability,given\n")

Path("mine.py").write_text("""
import torch
import goodie

def fit(problem, settings):
    assert isinstance(problem, goodie.Problem)
    assert {"learning_rate", "hidden", "dropout", "max_epochs", "patience", "alpha"} < set(settings)
    known = problem.one_hot(problem.train_mask | problem.val_mask).to(problem.device)
    assert known.shape == (problem.num_nodes, problem.num_classes)
    assert (problem.seed, len(problem.edge_index), problem.y.min()) == (0, 2, -1)
    assert problem.x.shape == (problem.num_nodes, 0)
    layer = torch.nn.Linear(problem.num_classes, problem.num_classes)
    fitted = goodie.train(layer, problem, settings, known)
    assert isinstance(fitted, goodie.Fit)
    return goodie.train_gcn(problem, fitted.scores, settings)
""")
Path("every.yaml").write_text("""
description: every key
datasets:
  - synthetic
  - {name: club, nodes: examples/members.csv, edges: examples/friendships.csv, label: team, id: id,
     ignore: [name], settings: {alpha: 0.8, tau: 0.1, lambda: 0.1, contrast: scaled}}
methods: [lp]
task: node
masks: [uniform]
missing_rates: [0.5]
seeds: 0-1
settings: {max_epochs: 2}
experiments:
  - methods: [lp, {name: mine, file: mine.py, settings: {depth: 2}, sees_features: false}]
  - {methods: goodie, vary: {fusion: [sum]}, tsne: true}
  - {task: link}
figures: []
tables: []
""")
LIMITS = "--datasets synthetic --methods lp,mine --tasks node --masks uniform --seeds 0"
command(
    f"reproduce every.yaml {LIMITS} --rates 0.5 --data . --out new --profile profile --device cpu "
    "--retrain-stale -- --cores 1"
)
assert "1 of 1 records agree" in command(
    "verify new/every/runs.csv --sample 1 --dataset synthetic --method lp --seed 0 --data . "
    "--device cpu"
)
for flags in ("gpu --jobs-per-card 3 -n", "slurm --account lab --partition gpu --dry-run"):
    assert "2 done" in command(
        f"reproduce every.yaml {LIMITS} --missing-rates 0.5 --out new --profile {flags}"
    )
assert "--container" in command("reproduce --help")
assert "--out" in command("render --help")

config = "study=every.yaml out=new data=. device=cpu datasets=club seeds=0 container=image.sif"
snakemake = [sys.executable, "-m", "snakemake", "-n", "-s", sys.argv[1], "--profile", "profile"]
subprocess.run([*snakemake, "--config", *config.split()], check=True)
