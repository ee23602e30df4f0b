"""Study files, and the plans made from them."""

import ast
from dataclasses import replace

import pytest
from hypothesis import given, strategies

from goodie.data.datasets import DATASETS
from goodie.data.generated import generate
from goodie.data.masks import MASKS
from goodie.errors import UserError
from goodie.files import write_text
from goodie.methods import METHODS
from goodie.paths import PACKAGE, STUDIES
from goodie.records.runs import write_runs
from goodie.records.store import Store
from goodie.spec.dataset import SplitRule
from goodie.spec.settings import Setting
from goodie.spec.trial import parse_seeds, spell_seeds
from goodie.study import blocks, code, cost, expansion, lookup, memory
from goodie.study.machine import megabytes
from goodie.study.study import load_study
from goodie.study.summary import describe
from tests.helpers import TINY, goodie, plan, refused, runner, trial

STUDY = "datasets: [synthetic]\nmethods: [lp, fp]\nmissing_rates: [0.5, 0.0001]\nseeds: 0-1\n"


def study(folder, text):
    (folder / "mine.yaml").write_text(text, encoding="utf-8")
    return load_study(folder / "mine.yaml")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + STUDY.replace("\n", "\r\n\r\n"),
        STUDY.upper(),
        STUDY.replace("missing_rates", "Missing rates"),
        STUDY.replace("[lp, fp]", "lp, fp").replace("[synthetic]", "synthetic"),
        STUDY.replace("0.5, 0.0001", "0.50, 1e-4, '.5'"),
        STUDY.replace("0-1", "[0, 1]"),
        STUDY.replace("0-1", "0,1"),
    ],
)
def test_saved_forms(text, tmp_path):
    found, clean = ([t.identity for t in study(tmp_path, form).trials] for form in (text, STUDY))
    assert found == clean
    assert len(clean) == 2 + 4


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (STUDY.replace("methods", "metods"), "Did you mean 'methods'"),
        (STUDY.replace("fp", "goddie"), "Did you mean 'goodie'"),
        (STUDY.replace("0.5", "50"), "from 0 to 1"),
        (STUDY.replace("[0.5, 0.0001]", "0,1"), "from 0 to 1"),
        (STUDY.replace("[0.5, 0.0001]", "[0,1]"), "decimal"),
        (STUDY + "seeds: 3\n", "given twice"),
        (STUDY + "figures: [fussion]\n", "Did you mean 'fusion'"),
        (STUDY + "settings: {tau: 1}\n", "Unknown setting 'tau'"),
        (STUDY + "settings: {dropout: 0,1}\n", "decimal"),
        (STUDY.replace("0-1", ""), "Seeds are written"),
        (STUDY.replace("[lp, fp]", "[]"), "no methods"),
        (STUDY.replace("lp,", "{name: mine, file: absent.py},"), "absent.py"),
        (STUDY.replace("lp,", "{name: '$(rm)', file: a.py},"), "can't name a method"),
        (
            STUDY.replace("0-1", "0-999").replace("0.5", ", ".join(f"0.{n}" for n in range(300))),
            "limit",
        ),
        ("methods: [", "not valid YAML"),
        ("", "key: value"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_mistake_is_found_before_anything_is_written(text, words, tmp_path):
    (tmp_path / "mine.yaml").write_text(text)
    refused(
        goodie("reproduce", tmp_path / "mine.yaml", "--out", tmp_path / "out"), "mine.yaml", words
    )
    assert not (tmp_path / "out").exists()


def test_the_paper_is_whole_and_is_hundreds_of_jobs(tmp_path):
    paper = plan("paper", tmp_path)
    defaults = [t for t in paper.pending if t.task == "node" and not t.variant]
    assert len(defaults) == 7 * 10 * (10 * 14 * 2 + 4)
    assert 100 < len(paper.blocks) < 860
    grouped = [one for block in paper.blocks for one in blocks.members(paper.conditions, block)]
    assert len(grouped) == len(set(grouped)) == len(paper.pending)
    small, large = (trial("fp", dataset=DATASETS[name]) for name in ("cora", "coauthor-physics"))
    assert memory.trial_megabytes(small) < memory.trial_megabytes(large)

    only = {
        "datasets": "Cora",
        "methods": "lp,fp",
        "missing_rates": "5e-1",
        "seeds": "0-2",
        "tasks": "node",
    }
    assert len(paper.study.narrowed(only)) == 3 * (1 + 2)


@pytest.mark.parametrize(
    ("more", "count"),
    [
        ("masks: uniform, structural, by-class", 2 + 12),  # LP sees no features
        ("vary: {dropout: [0.1, 0.2, 0.3]}", 2 + 12),  # and has no dropout
        ("experiments: [{}, {}, {seeds: 1-2}]", 3 + 6),
    ],
)
def test_the_limit_counts_each_trial_once(more, count, tmp_path, monkeypatch):
    monkeypatch.setattr(expansion, "MOST_TRIALS", count)
    assert len(study(tmp_path, STUDY + more).trials) == count
    monkeypatch.setattr(expansion, "MOST_TRIALS", count - 1)
    with pytest.raises(UserError, match="limit"):
        study(tmp_path, STUDY + more)


@pytest.mark.parametrize("method", ["gcn", "gcn-lpa", "gcnmf", "goodie"])
def test_an_epochs_estimate_grows_with_the_edges(method):
    arxiv = DATASETS["ogbn-arxiv"]
    denser = replace(arxiv, size=replace(arxiv.size, edges=50 * arxiv.size.edges))
    usual, more = (cost.epoch_seconds(trial(method, dataset=one)) for one in (arxiv, denser))
    assert more > 2 * usual


@pytest.mark.parametrize("file", sorted(STUDIES.glob("*.yaml")), ids=lambda file: file.stem)
def test_shipped_studies_are_valid(file):
    assert load_study(file).trials


def test_only_what_changed_is_trained(tmp_path, monkeypatch):
    (tmp_path / "own.py").write_text(
        source := "def fit(problem, settings):\n    return problem.one_hot(problem.y >= 0)\n"
    )
    text = STUDY.replace("fp]", "fp, {name: own, file: own.py}]") + "settings: {max_epochs: 2}\n"
    trainer, store = runner(generate()), Store(tmp_path)
    for one in study(tmp_path, text).trials:
        store.put(record := trainer.run(one)[0])

    def pending(text, **request):
        study(tmp_path, text)
        found = plan(tmp_path / "mine.yaml", tmp_path, **request).pending
        return [(one.method.name, one.seed) for one in found]

    assert pending(text) == []
    assert {seed for _, seed in pending(text.replace("0-1", "0-2"))} == {2}
    assert {name for name, _ in pending(text.replace("lp,", "lp, gcn,"))} == {"gcn"}
    with monkeypatch.context() as patch:
        patch.setitem(METHODS, "lp", replace(METHODS["lp"], revision="next"))
        assert pending(text) == [("lp", 0), ("lp", 1)]
    store.put(record | {"source": "other"})
    assert (pending(text), pending(text, retrain_stale=True)) == ([], [("own", 1)])
    (tmp_path / "own.py").write_text(source + "# edited\n")
    assert [name for name, _ in pending(text)] == ["own"] * 4


def test_a_users_rerun_replaces_no_committed_record(tmp_path, monkeypatch):
    (first, *_), runs = study(tmp_path, STUDY).trials, tmp_path / "mine" / "runs.csv"
    record, _ = runner(generate()).run(first)
    write_runs(runs, [record | {"seconds": 100.0}])
    Store(tmp_path).put(record | {"seconds": 1.0})

    def seconds(**request):
        return [one["seconds"] for one in plan(tmp_path / "mine.yaml", tmp_path, **request).results]

    assert seconds() == [1]
    monkeypatch.setattr(lookup, "COMMITTED_RUNS", runs)
    assert (seconds(), seconds(retrain_stale=True)) == ([100], [1])


def test_an_own_methods_settings_and_imports(tmp_path):
    (tmp_path / "own_helper.py").write_text("WIDTH = 2\n")
    (tmp_path / "own.py").write_text(
        "import own_helper\ndef fit(p, s): return p.x[:, : own_helper.WIDTH]\n"
    )
    own = "{name: own, file: own.py, settings: {Hidden: 8, k: 1, deep: no}}"
    text = "datasets: synthetic\nseeds: 0\nsettings: {max_epochs: 5}\nexperiments:\n- methods: lp\n"
    text += f"- methods: [{own}]\n  vary:\n    k: 1, 2\n"
    _, *trials = study(tmp_path, text).trials
    assert [[t.settings[key] for key in ("hidden", "k", "deep", "max_epochs")] for t in trials] == [
        [8, 1, False, 5],
        [8, 2, False, 5],
    ]
    with pytest.raises(ValueError, match="scores for 4 classes, got 2"):
        runner(generate()).run(trials[0])


def test_a_users_setting_may_have_any_name(tmp_path):
    (tmp_path / "own.py").write_text("def fit(problem, settings): pass")
    names = {name for method in METHODS.values() for name in method.settings} | {"tau", "lambda"}
    names.add("weight_decay")
    own = dict.fromkeys(names - {"alpha", "learning_rate"} | {"contrast"}, "pseudocon")
    text = STUDY.replace("lp, fp", f"{{name: own, file: own.py, settings: {own}}}")
    loaded = study(tmp_path, text + "tsne: true\nvary: {fusion: [late]}")
    assert own | {"fusion": "late"} == {name: loaded.trials[0].settings[name] for name in own}
    assert not loaded.projected
    assert "4 to train" in describe(plan(tmp_path / "mine.yaml", tmp_path))


@pytest.mark.parametrize("edited", ["helper.py", "lib/__init__.py", "lib/deep.py", "lib/deeper.py"])
def test_editing_what_a_method_imports_gives_new_keys(edited, tmp_path):
    (tmp_path / "lib").mkdir()
    files = {
        "own.py": "from helper import SIGN\ndef fit(p, s):\n    import lib.deep",
        "helper.py": "import own\nSIGN = 1",
        "lib/__init__.py": "",
        "lib/deep.py": "from . import deeper",
        "lib/deeper.py": "",
        "unused.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    def identity_after_editing(name):
        (tmp_path / name).write_text(files[name] + "\nSIGN = -1")
        return (
            study(tmp_path, STUDY.replace("lp, fp", "{name: own, file: own.py}")).trials[0].identity
        )

    first = study(tmp_path, STUDY.replace("lp, fp", "{name: own, file: own.py}")).trials[0].identity
    assert first == identity_after_editing("unused.py") != identity_after_editing(edited)


def test_a_key_says_all_that_shapes_a_result(monkeypatch):
    cora = DATASETS["cora"]
    splits = [SplitRule(), SplitRule(500), SplitRule(5000), SplitRule(per_class=5)]
    trials = [trial("gcn", dataset=replace(cora, split=split)) for split in splits]
    monkeypatch.setitem(MASKS, "uniform", replace(MASKS["uniform"], revision="2"))
    assert len({one.key("") for one in (*trials, trial("gcn", dataset=cora))}) == 5
    trainer = runner()
    sizes = [
        trainer.data(
            trial("lp", dataset=replace(TINY, split=SplitRule(60, count)))
        ).task.split.train.size
        for count in (1, 5)
    ]
    assert sizes == [3, 15]


def test_a_new_setting_at_its_implied_value_keeps_the_keys(monkeypatch):
    before = trial("gcn").identity
    added = {"decay": Setting(0.0, "[0, 1]", implied=0.0)}
    monkeypatch.setitem(METHODS, "gcn", replace(METHODS["gcn"], settings=added))
    assert trial("gcn").identity == before != trial("gcn", decay=0.1).identity


def test_other_source_is_named_only_where_a_result_may_differ(monkeypatch):
    def edit(name, old, new):
        """As if that file of the package had been changed."""
        monkeypatch.setattr(code, "_parse", lambda text: ast.parse(text.replace(old, new)))
        assert old in (PACKAGE / name).read_bytes()
        code.file_hash.cache_clear()
        code._state.cache_clear()
        return [code.may_differ(trial(method), "checked") for method in ("lp", "gcn-lpa")]

    try:
        assert edit("training/loop.py", b"beta1=0.9", b"beta1=0.8") == [True, True]
        assert edit("methods/baselines/gcn_lpa.py", b"HOPS = 5", b"HOPS = 6") == [False, True]
        assert not code.may_differ(trial("gcn-lpa"), code.source(trial("gcn-lpa")))
    finally:
        assert edit("methods/baselines/gcn_lpa.py", b"HOPS = 5", b"HOPS  =  5  # hops") == [
            False,
            False,
        ]


@given(strategies.sets(strategies.integers(0, 30), min_size=1))
def test_seeds_have_a_short_spelling(seeds):
    assert parse_seeds(spell_seeds(seeds)) == sorted(seeds)
    assert spell_seeds([*range(1000), 1001]) == "0-999,1001"


@pytest.mark.parametrize(
    ("group", "files", "variables", "expected"),
    [
        ("0::/job/step", {"job/memory.max": 300 << 20, "job/step/memory.max": "max"}, {}, 300),
        ("4:memory:/job\n0::/", {"memory/job/memory.limit_in_bytes": 200 << 20}, {}, 200),
        ("0::/", {"memory.max": 300 << 20}, {"MEM_PER_NODE": 100}, 100),
        ("0::/", {}, {"MEM_PER_CPU": 50, "CPUS_ON_NODE": 3}, 150),
        (None, {}, {"MEM_PER_NODE": 100}, 100),  # as on macOS
    ],
)
def test_the_memory_budget_is_the_tightest_limit(
    group, files, variables, expected, tmp_path, monkeypatch
):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | ({"proc/self/cgroup": group} if group else {})).items():
        write_text(tmp_path / name, f"{text}\n")
    for name, value in variables.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    assert megabytes(tmp_path) == expected


def test_cheap_conditions_share_a_job_and_what_is_done_has_none(tmp_path):
    text = "datasets: synthetic\nmethods: lp, fp\nmissing_rates: 0, 0.5, 0.9\nseeds: 0-2"
    (path := tmp_path / "mine.yaml").write_text(text)
    (block,) = (whole := plan(path, tmp_path)).blocks
    assert str(block) == "node/synthetic/none+any+uniform/any+0+0.5+0.9/0-2"
    assert set(blocks.members(whole.conditions, block)) == set(whole.pending)
    assert not blocks.members(whole.conditions, block._replace(rate="any+0+0.5+0.6"))
    for one in (one for one in whole.pending if one.missing_rate is None):
        whole.store.put(runner(generate()).run(one)[0])
    assert [one.mask for one in whole.anew().blocks] == ["any+uniform"]
