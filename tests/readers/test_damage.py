"""Whatever is done to a file, reading it gives a cohort or an InputError."""

import gzip
import random
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from readers.exports import KINDS, write_export

from omisig.errors import InputError
from omisig.readers import as_covariate, read_cohort, read_names
from omisig.readers.formats.catalogue import FORMATS

SEEDS = [
    b'Title\nsample_id,group,age,"a,b",c\nS1,x,2020-01-05,1.5,<LOD\nS2,y,3/4/21,"2,000.5",4\n* note',
    b"Metabolite;m/z;S1;S2\nLabel;;x;y\na;90,1;1,5;NA\nb;91;1.234,5;4",
    b"a\tb\nS1\t1\t2\nS2\t3\t4",
]
PIECES = [*(bytes([byte]) for byte in b',,;\t\n\n\r" .-e07#\0\xff'), b"", b"NA", b"id", b"1e999"]


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 5)):
        start = rng.randrange(len(content) + 1)
        content[start : start + rng.choice([0, 0, 1, 3, 20])] = rng.choice(PIECES)
    return bytes(content)


@pytest.mark.parametrize("seed", range(3))
def test_damaged_text_gives_a_cohort_or_an_input_error(write, seed):
    rng = random.Random(seed)
    for _ in range(40):
        table = write(mutated(rng.choice(SEEDS), rng))
        side = write(mutated(rng.choice(SEEDS), rng), "side.csv")
        options = [{}, {"samples": side}, {"annotations": side}, {"id_column": "a"}]
        with suppress(InputError):
            read_names(side)
        with suppress(InputError):
            cohort = read_cohort(table, **rng.choice(options))
            assert not np.isinf(cohort.values.to_numpy()).any()
            for name in cohort.samples:
                as_covariate(cohort.samples[name])


def test_damaged_archives_give_a_cohort_or_an_input_error(write, write_workbook):
    rng = random.Random(0)
    book = write_workbook(Data=[["sample_id", "a"], ["S1", 1]]).read_bytes()
    for content in [book, gzip.compress(SEEDS[0], mtime=0)] * 40:
        damaged = bytearray(content)
        damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        with suppress(InputError):
            read_cohort(write(bytes(damaged)))


def damage(path, rng):
    content = path.read_bytes()
    if zipfile.is_zipfile(path):  # within a sheet, since the archive's checksums catch the rest
        with zipfile.ZipFile(path) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
        name = rng.choice([name for name in parts if "worksheets/" in name or "shared" in name])
        pieces = parts[name].split(b"><")
        del pieces[rng.randrange(len(pieces))]
        parts[name] = rng.choice([b"><".join(pieces), mutated(parts[name], rng)])
        with zipfile.ZipFile(path, "w") as archive:
            for name, part in parts.items():
                archive.writestr(name, part)
    elif b"\0" in content:
        damaged = bytearray(content)
        damaged[rng.choice(np.flatnonzero(np.frombuffer(content, np.uint8)))] = rng.randrange(256)
        path.write_bytes(damaged)
    else:
        lines = content.splitlines(keepends=True)
        start = rng.randrange(len(lines))
        lines[start : start + rng.choice([1, 1, 9])] = rng.choice([[], [rng.choice(lines)]])
        path.write_bytes(rng.choice([b"".join(lines), mutated(content, rng)]))


@pytest.mark.parametrize("kind", KINDS)
def test_damaged_exports_give_a_cohort_or_an_input_error(kind, tmp_path):
    rng = random.Random(0)
    for _ in range(10):
        path = write_export(kind, tmp_path)
        damage(rng.choice(sorted(tmp_path.iterdir())), rng)
        with suppress(InputError):
            assert not np.isinf(read_cohort(path).values.to_numpy()).any()


@pytest.mark.parametrize("kind", ["gct", "cimcb", "h5ad"])
def test_the_wrong_format_gives_a_cohort_or_an_input_error(kind, tmp_path):
    path = write_export(kind, tmp_path)
    for known in FORMATS:
        with suppress(InputError):
            read_cohort(path, format=known.name)
