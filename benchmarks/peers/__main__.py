"""`python -m benchmarks.peers LOCOMO_FILE`: each system in turn, with the same embedder and no LLM."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks import locomo
from benchmarks.peers import chart, running
from benchmarks.peers.over_rest import Memoranda
from benchmarks.peers.workload import measure
from tests.support.stack import temporary_stack


@click.command()
@click.argument("locomo_file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--alone", is_flag=True, help="Measure Memoranda only.")
@click.option("--svg", type=click.Path(path_type=Path), help="Also draw the chart.")
def main(locomo_file: Path, alone: bool, svg: Path | None) -> None:
    conversations = locomo.load(locomo_file)
    with temporary_stack() as stack:
        ours = Memoranda(stack.port, stack.new_workspace().new_key("read", "write").key)
        results = {"Memoranda": measure(ours, conversations, concurrent=True)}
    if not alone:
        with TemporaryDirectory() as name, running.postgres_with_pgvector(Path(name) / "postgres") as postgres:
            with running.hindsight(postgres, Path(name)) as hindsight:
                results["Hindsight"] = measure(hindsight, conversations, concurrent=True)
            results["Mem0"] = running.measure_mem0(postgres, Path(name), locomo_file)
    print(f"{'':32}", *(f"{system:>10}" for system in results))
    for figure in results["Memoranda"]:
        print(
            f"{figure:32}", *(f"{figures[figure]:10.3f}" if figure in figures else "" for figures in results.values())
        )
    if svg:
        svg.write_text(chart.svg(results))


if __name__ == "__main__":
    main()
