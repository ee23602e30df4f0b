"""`study.json` beside `runs.csv`: what drawing needs to know of the study."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from goodie.errors import UserError
from goodie.records import migrations


@dataclass(frozen=True)
class About:
    title: str = ""
    description: str = ""
    paper: bool | None = False  # drawn beside the published numbers; None if no file says
    reference: str = ""  # none: the analysis chooses
    measure: str = ""  # none: each dataset's own metric
    tie_within: float | None = None
    methods: list[str] = field(default_factory=list)  # as the study orders them, run or not
    figures: list[str] = field(default_factory=lambda: ["all"])  # what it shows as an appendix
    tables: list[str] = field(default_factory=lambda: ["all"])
    appendix: dict[str, "About"] = field(default_factory=dict)

    def text(self) -> str:
        return json.dumps(asdict(self), indent=1, ensure_ascii=False) + "\n"

    @staticmethod
    def path(runs: Path) -> Path:
        return runs.with_name("study.json")

    @staticmethod
    def beside(runs: Path) -> "About | None":
        def of(given: dict) -> About:
            given = migrations.about(given)
            known = {key: value for key, value in given.items() if key in vars(About())}
            parts = {name: of(part) for name, part in known.get("appendix", {}).items()}
            return replace(About(**known), appendix=parts)

        try:
            return of(json.loads(About.path(runs).read_bytes()))
        except FileNotFoundError:
            return None
        except (ValueError, AttributeError) as error:
            raise UserError(f"{About.path(runs)} is damaged ({error}). Delete it.") from None
