"""Each stated limit, reached and passed, on a capped server. Name parts to run only those: files, launches, runs."""

import io
import sys
import zipfile
from collections.abc import Iterable

import numpy as np
from django.db import connection
from PIL import Image

from benchmarks.capped_site import COLUMNS, CappedSite
from benchmarks.large_studies import draft_study
from benchmarks.markdown import print_header
from benchmarks.server import serve
from crowd.models import Study


def encode(image: Image.Image, format: str) -> bytes:
    image.save(content := io.BytesIO(), format)
    return content.getvalue()


def draw_photo(number: int) -> bytes:
    coarse = np.random.default_rng(number).integers(0, 256, (60, 80, 3), dtype=np.uint8)
    return encode(Image.fromarray(coarse).resize((1_600, 1_200), Image.Resampling.BILINEAR), "JPEG")


def draw_dot(number: int) -> bytes:
    return encode(Image.new("RGB", (8, 8), (number % 256, number // 256, 0)), "PNG")


def pack(contents: Iterable[bytes]) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, data in enumerate(contents):
            archive.writestr(f"{number}.png", data)
    return content.getvalue()


def write_table(n_rows: int, n_items: int, n_people: int) -> bytes:
    rng = np.random.default_rng(0)
    rows = (
        rng.integers(n_items, size=(n_rows, 1)) + rng.integers(1, n_items // 3, size=(n_rows, 3)).cumsum(1)
    ) % n_items
    points = rng.normal(size=(n_items, 2))[rows]
    first, second = (1 + ((points[:, 0] - points[:, side]) ** 2).sum(axis=1) for side in (1, 2))
    rows[first > second] = rows[first > second][:, [0, 2, 1]]
    sureness = np.maximum(first, second) / (first + second)
    lines = (f"{a},{b},{c},{sureness[n]:.1f},p{n % n_people}\n" for n, (a, b, c) in enumerate(rows.tolist()))
    return f"target,closer,farther,confidence,annotator\n{''.join(lines)}".encode()


def try_files(site: CappedSite) -> None:
    def upload(title: str, contents: Iterable[bytes], n_taken: int, status: int = 201) -> None:
        files = [("files", (f"{number}", content)) for number, content in enumerate(contents)]
        reply = site.post(title, status, f"{site.draft()}items/", files=files)
        assert len(reply.get("items", [])) == n_taken, reply.get("skipped", [])[:3]

    for count in (200, 2_000):
        upload(f"{count:,} photos of 2 megapixels", map(draw_photo, range(count)), count)
    upload("An image of 120 megapixels", [encode(Image.new("RGBA", (12_000, 10_000), "red"), "PNG")], 1)
    upload("An image of 121 megapixels, skipped", [encode(Image.new("1", (11_000, 11_000)), "PNG")], 0)
    upload("An image of 99 MB", [encode(Image.new("RGB", (6_000, 5_500)), "BMP")], 1)
    upload("An image of 101 MB, skipped", [encode(Image.new("RGB", (6_000, 5_600)), "BMP")], 0)
    upload("20,000 files, of which a study takes 10,000", map(draw_dot, range(20_000)), 10_000)
    upload("20,001 files", [b""] * 20_001, 0, 400)
    upload("A ZIP of 50,000 entries", [pack([draw_dot(0), *[b"text"] * 49_999])], 1)
    upload("A ZIP of 50,001 entries, skipped", [pack([draw_dot(0)] * 50_001)], 0)
    upload("A ZIP of 1 MB that unpacks to 1.1 GB, skipped", [pack([bytes(10**8)] * 11)], 0)
    volunteer = site.join()
    for count, status in ((1_000, 200), (1_001, 400)):
        answers = [{"trial": number, "slider": 1} for number in range(count)]
        site.post(f"{count:,} answers at once", status, "answers/", volunteer, json={"answers": answers})
    kind = {"Content-Type": "application/json"}
    site.post("2 MB of nested JSON", 400, "answers/", volunteer, content=b"[" * 2 * 10**6, headers=kind)


def try_launches(site: CappedSite) -> None:
    for count in (10_000, 100_000, 1_000_000):
        sizes = {"n_queries": count, "answers_per_query": 1_000, "trials_per_annotator": 100_000}
        site.post(f"Launching {count:,} queries", 200, f"studies/{draft_study(2_000, **sizes).slug}/launch/")
    site.post("Asking for 1,000,001 queries", 400, "studies/", json={"title": "Large", "n_queries": 1_000_001})


def try_runs(site: CappedSite) -> None:
    def import_table(title: str, *sizes: int) -> Study:
        site.post(title, 201, f"{site.draft()}import/", files={"file": ("table.csv", write_table(*sizes))})
        return Study.objects.latest("id")

    too_long = write_table(1_000_001, 100, 10)
    site.post("Importing 1,000,001 rows", 400, f"{site.draft()}import/", files={"file": ("table.csv", too_long)})
    site.post("Importing 201 MB", 400, f"{site.draft()}import/", files={"file": ("t.csv", b"a,b,c\n" * 33_500_000)})
    small = import_table("Importing 80,000 rows on 2,000 items", 80_000, 2_000, 800)
    site.run("Their distances", small, method="distances")
    site.run("Their mixture, 6 maps in 20 dimensions", small, method="mixture", maps=6, dimensions=20)
    large = import_table("Importing 1,000,000 rows on 10,000 items by 100,000 annotators", 1_000_000, 10_000, 100_000)
    site.run("Their t-SPTE in 20 dimensions", large, method="tspte", dimensions=20)


PARTS = {"files": try_files, "launches": try_launches, "runs": try_runs}

if __name__ == "__main__":
    with serve() as (port, supervisor):
        print_header(f"Limits, on {connection.display_name}", *COLUMNS)
        capped = CappedSite(port, supervisor)
        for name in sys.argv[1:] or PARTS:
            PARTS[name](capped)
