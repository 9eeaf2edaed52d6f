"""Upgrading from a commit with 1,000,000 simulated answers. Each download must keep every column and value."""

import argparse
import io
import time

import pandas as pd

from benchmarks.inputs import ROOT
from benchmarks.markdown import print_header, print_row
from benchmarks.sites import DATABASE_NAME, Site, install

FILES = ("answers.csv", "triplets.csv", "single_answers.csv", "annotators.csv")


def download(site: Site, slug: str) -> list[pd.DataFrame]:
    with site.serve("--no-workers"):
        files = [site.api.get(f"studies/{slug}/{name}").raise_for_status().content for name in FILES]
    return [pd.read_csv(io.BytesIO(file), dtype=str, keep_default_na=False) for file in files]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", required=True, help="the commit that stores the answers")
    with install(parser.parse_args().commit) as site:
        before = download(site, slug := site.fill(200_000, 5))
        site.code, site.environment["PYTHONPATH"], started = ROOT, str(ROOT), time.perf_counter()
        site.run("manage.py", "migrate")
        seconds, after = time.perf_counter() - started, download(site, slug)
    print_header(f"On {DATABASE_NAME}, migrating took {seconds:.0f} s", "File", "Rows", "Rows that differ")
    for name, old, new in zip(FILES, before, after, strict=True):
        n_changed = (old != new[old.columns]).any(axis=1).sum()
        print_row(name, f"{len(old):,}", int(n_changed))


if __name__ == "__main__":
    main()
