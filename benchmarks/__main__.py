import click
import torch

from benchmarks.arxiv import arxiv
from benchmarks.epochs import epochs, trials
from benchmarks.estimate import estimate
from benchmarks.evidence import evidence, text_speed
from benchmarks.growth import growth, memory
from benchmarks.honesty import honesty
from benchmarks.impute import gaps, impute
from benchmarks.links import heart, link_million, link_speed, suggestions
from benchmarks.loop import loop
from benchmarks.mixture import mixture
from benchmarks.overhead import overhead
from benchmarks.predict import predict
from benchmarks.pseudocon import bunched, pseudocon
from benchmarks.quilt import million, quilt
from goodie.cli import options
from goodie.errors import UserError
from goodie.records.provenance import versions
from goodie.study.runner import hardware
from goodie.training.device import pick_device

USUAL = (epochs, pseudocon, trials, growth, estimate)
SLOW = (arxiv, bunched, memory, mixture, overhead, loop, quilt, million)
ON_TABLES = (predict, evidence, honesty, impute, gaps, text_speed)
ON_LINKS = (heart, suggestions, link_speed, link_million)
PARTS = {part.__name__: part for part in (*USUAL, *SLOW, *ON_TABLES, *ON_LINKS)}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@options.data
@click.option("--device", default="cpu", show_default=True, help="cpu, cuda or cuda:N.")
def main(parts, data, device):
    """Print a Markdown table for each of PARTS. The default is the first five."""
    torch.set_num_threads(1)
    try:
        device = pick_device(device)
        print(f"{hardware(device)}, one thread; {versions()}")
        for name in parts or list(PARTS)[: len(USUAL)]:
            print(f"\n{PARTS[name].__doc__}\n")
            is_header = True
            for row in PARTS[name](data, device):  # an empty one starts another table
                print(f"| {' | '.join(map(str, row))} |" if row else "", flush=True)
                if is_header:
                    print("|" + "---|" * len(row))
                is_header = not row
    except UserError as error:
        raise click.UsageError(str(error)) from None


if __name__ == "__main__":
    main()
