"""Study files, and the plans made from them."""

from dataclasses import replace

import pytest

from goodie.data.generated import generate
from goodie.methods.registry import METHODS
from goodie.paths import STUDIES
from goodie.study.cards import claim_card
from goodie.study.plan import make_plan
from goodie.study.request import Request
from goodie.study.store import Store
from goodie.study.study import load_study
from tests.helpers import goodie, refused, runner

STUDY = "datasets: [synthetic]\nmethods: [lp, fp]\nmissing_rates: [0.5, 0.0001]\nseeds: 0-1\n"


def study(folder, text):
    (folder / "mine.yaml").write_text(text, encoding="utf-8")
    return load_study(str(folder / "mine.yaml"))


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
            STUDY.replace("0-1", "0-999").replace("0.5", ", ".join(f"0.{n}" for n in range(200))),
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


def plan(folder, loaded, **request):
    return make_plan(Request(out=folder, **request), loaded, dry_run=True)


def test_the_paper_is_whole_and_is_hundreds_of_jobs(tmp_path):
    paper = plan(tmp_path, load_study("paper"))
    defaults = [t for t in paper.pending if t.task == "node" and not t.variant]
    assert len(defaults) == 7 * 10 * (10 * 14 * 2 + 4)
    assert 100 < len(paper.jobs) + len(paper.embeddings) < 1000
    assert sum(len(job.trials) for job in paper.jobs.values()) == len(paper.pending)
    small, large = paper.jobs["cora-1"], paper.jobs["coauthor-physics-1"]
    assert small.megabytes(1) < large.megabytes(1) < large.megabytes(2)
    assert large.seconds / 60 < large.minutes(1) < large.minutes(2)

    only = {
        "datasets": "Cora",
        "methods": "lp,fp",
        "missing_rates": "5e-1",
        "seeds": "0-2",
        "tasks": "node",
    }
    assert len(paper.study.narrowed(only)) == 3 * (1 + 2)


@pytest.mark.parametrize("file", sorted(STUDIES.glob("*.yaml")), ids=lambda file: file.stem)
def test_shipped_studies_are_valid(file):
    assert load_study(file.stem).trials


def test_only_what_changed_is_trained(tmp_path, monkeypatch):
    (tmp_path / "own.py").write_text(
        code := "def fit(problem, settings):\n    return problem.one_hot(problem.y >= 0)\n"
    )
    text = STUDY.replace("fp]", "fp, {name: own, file: own.py}]") + "settings: {max_epochs: 2}\n"
    trainer, store = runner(generate()), Store(tmp_path)
    for trial in study(tmp_path, text).trials:
        store.put(record := trainer.run(trial)[0])

    def pending(text, **request):
        return [
            (t.method.name, t.seed)
            for t in plan(tmp_path, study(tmp_path, text), **request).pending
        ]

    assert pending(text) == []
    assert {seed for _, seed in pending(text.replace("0-1", "0-2"))} == {2}
    assert {name for name, _ in pending(text.replace("lp,", "lp, gcn,"))} == {"gcn"}
    with monkeypatch.context() as patch:
        patch.setitem(METHODS, "lp", replace(METHODS["lp"], revision="next"))
        assert pending(text) == [("lp", 0), ("lp", 1)]
    store.put(record | {"source": "other"})
    assert (pending(text), pending(text, retrain_stale=True)) == ([], [("own", 1)])
    (tmp_path / "own.py").write_text(code + "# edited\n")
    assert [name for name, _ in pending(text)] == ["own"] * 4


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


def test_a_narrowed_run_keeps_the_other_datasets(tmp_path):
    loaded = study(tmp_path, STUDY.replace("synthetic", "synthetic, cora"))
    Store(tmp_path).note_dataset("synthetic", "as trained", "older files")
    assert plan(tmp_path, loaded).fingerprints == {}
    assert plan(tmp_path, loaded, only={"datasets": "cora"}).fingerprints == {
        "synthetic": "as trained"
    }


def test_jobs_spread_over_the_cards(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,5")
    with claim_card(tmp_path, 2) as first:
        with claim_card(tmp_path, 2) as second, claim_card(tmp_path, 2) as third:
            assert (first, second, third) == ("2", "5", "2")
        with claim_card(tmp_path, 2) as again:
            assert again == "5"
