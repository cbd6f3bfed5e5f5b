"""`explain` and `variants`. Whatever they predict of an edit, a fresh scan of the edited sequence has to show."""

import gzip
import json
import math
from xml.etree import ElementTree

import numpy as np
import pysam
import pytest

import gpuori
from gpuori.formats.genome import GenomeReader
from gpuori.formats.pieces import whole_records
from tests.reference import reverse_complement
from tests.samples import chromosome, fasta, genbank, plasmid, random_dna, random_window_model

BASES = chromosome()[150_000:185_000]
BEST = max(gpuori.scan({"a": BASES}, species="sc"), key=lambda call: call.probability)
REGION = f"a:{BEST.position - 99}-{BEST.position + 100}"
HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"


def edited(bases, changes):
    for position, ref, alt in sorted(changes, reverse=True):
        assert bases[position : position + len(ref)] == ref
        bases = bases[:position] + alt + bases[position + len(ref) :]
    return bases


def best_near(bases, place, reach=500, circular=False, **model):
    """The best probability of any site, in a fresh scan."""
    sites = gpuori.scan({"a": bases}, min_score=0, min_distance=1, circular=circular, **(model or {"species": "sc"}))
    apart = [(abs(site.position - place), site.probability) for site in sites]
    return max(
        (score for away, score in apart if min(away, len(bases) - away if circular else away) < reach), default=0
    )


@pytest.fixture(scope="module")
def found():
    return gpuori.explain({"a": BASES}, REGION, species="sc")


def test_the_site_is_the_scans_and_the_reasons_add_up_to_it(found):
    assert (found.called, found.site[:3]) == (True, (BEST.position, BEST.strand, BEST.probability))
    assert 1 / (1 + math.exp(-sum(found.reasons.values()))) == pytest.approx(BEST.probability, abs=1e-9)
    assert max(found.reasons, key=found.reasons.get) == "motif"
    assert found.reasons["missing context"] == 0


def test_every_substitution_scores_as_a_fresh_scan_does(found):
    assert [one[:3] for one in found.substitutions] == [
        (at, BASES[at], base)
        for at in range(BEST.position - 100, BEST.position + 100)
        for base in "ACGT"
        if base != BASES[at]
    ]
    for one in found.most_harmful[:10] + found.substitutions[::30]:
        assert one.probability == best_near(edited(BASES, [one[:3]]), BEST.position)


def test_the_knockout_works_and_has_no_needless_base(found):
    assert best_near(edited(BASES, found.knockout), BEST.position) == found.after_knockout < found.off_below
    for spared in found.knockout:
        assert best_near(edited(BASES, set(found.knockout) - {spared}), BEST.position) >= found.off_below


def test_a_backup_site_is_listed_and_switched_off_too():
    at = BEST.position
    bases = BASES[: at + 60] + BASES[at - 60 :]
    found = gpuori.explain({"a": bases}, f"a:{at - 99}-{at + 220}", species="sc")
    assert {at, at + 120} <= {found.site.position, *(site.position for site in found.backups)}
    assert {min((at, at + 120), key=lambda site: abs(site - change.position)) for change in found.knockout} == {
        at,
        at + 120,
    }
    assert best_near(edited(bases, found.knockout), found.site.position) < found.off_below


def test_another_origin_in_the_stretch_is_named_and_does_not_hide_the_harm():
    first, second = (BASES[BEST.position - 1200 : BEST.position + 1200], chromosome()[198_200:200_600])
    found = gpuori.explain({"a": first + second}, species="sc")
    assert sorted(site.position for site in (found.site, *found.other_calls)) == [1200, 2400 + 1220]
    assert all(abs(one.position - found.site.position) <= 8 for one in found.most_harmful[:5])


def test_a_large_circle_is_mutated_across_its_junction():
    bases = chromosome()[199_423:202_500] + chromosome()[196_000:199_423]
    opened_in_the_core, opened_elsewhere = (
        gpuori.explain({"a": one}, species="sc", circular=True) for one in (bases, bases[3000:] + bases[:3000])
    )
    assert [one[1:] for one in opened_in_the_core.substitutions] == [one[1:] for one in opened_elsewhere.substitutions]


def test_where_substitutions_cannot_do_it_a_deletion_does(monkeypatch):
    monkeypatch.setattr("gpuori.explaining.knockout.MOST_SUBSTITUTIONS", 0)
    found = gpuori.explain({"a": BASES}, REGION, species="sc")
    ((_, ref, alt),) = found.knockout
    assert (len(ref) <= 100, alt) == (True, "")
    assert best_near(edited(BASES, found.knockout), BEST.position, 490) < found.off_below


def test_a_plasmid_is_explained_as_a_circle(tmp_path):
    bases = plasmid()[-37:] + plasmid()[:-37]  # The junction is inside the motif's core.
    (tmp_path / "p.gb").write_text(genbank("a", bases))
    found, (call,) = gpuori.explain(tmp_path / "p.gb", species="sc"), gpuori.scan(tmp_path / "p.gb", species="sc")
    assert found.site[:3] == (call.position, call.strand, call.probability)
    assert len(found.substitutions) == 3 * len(bases)
    for one in found.most_harmful[:12]:
        assert one.probability == best_near(edited(bases, [one[:3]]), call.position, circular=True)
    assert best_near(edited(bases, found.knockout), call.position, circular=True) == found.after_knockout


@pytest.mark.parametrize(
    ("chrom", "start", "end", "acs"),
    [("chrIV", 462_434, 462_704, "TTTTATGTTTA"), ("chrIII", 39_158, 39_706, "TTTATATGTTTT")],
    ids=["ARS1", "ARS305"],
)
def test_known_biology(data, chrom, start, end, acs):
    codes = dict(whole_records(GenomeReader(data / "sc" / "genome.fa.gz", letters=True)))[chrom]
    bases = codes.tobytes().decode().upper()
    found = gpuori.explain({chrom: bases}, f"{chrom}:{start}-{end}", species="sc")
    at = bases.index(reverse_complement(acs), start, end)
    assert found.called
    # The extended ACS has three more bases on each side.
    assert all(at - 3 <= one.position < at + len(acs) + 3 for one in found.most_harmful[:10])
    calls = gpuori.scan({chrom: edited(bases, found.knockout)}, species="sc")
    assert not [call for call in calls if start - 500 <= call.position < end + 500]


def test_the_command_writes_a_table_and_a_plot(cli, tmp_path):
    (tmp_path / "in.fa").write_bytes(fasta({"<a>": BASES}))
    outputs = ["-o", tmp_path / "all.tsv", "-o", tmp_path / "all.svg"]
    status, out, _ = cli("explain", tmp_path / "in.fa", "--species", "sc", "--region", "<a>" + REGION[1:], *outputs)
    assert (status, out.decode().split()[:3]) == (0, ["Best", "site:", f"<a>:{BEST.position + 1}"])
    table = [line.split("\t") for line in (tmp_path / "all.tsv").read_text().splitlines()]
    assert (len(table), table[1][:3]) == (601, ["<a>", str(BEST.position - 99), BASES[BEST.position - 100]])
    assert "Every substitution in <a>:" in "".join(ElementTree.parse(tmp_path / "all.svg").getroot().itertext())


@pytest.mark.parametrize("bases", ["GC" * 10 + random_dna(np.random.default_rng(0), 200, at=0.2), "N" * 80])
def test_a_sequence_with_no_site(cli, tmp_path, bases):
    assert b"No call" in cli("explain", "--sequence", bases, "--species", "sc", "-o", tmp_path / "a.svg").out
    assert json.loads(cli("explain", "--sequence", bases, "--species", "sc", "--json").out)["site"] is None


@pytest.mark.parametrize(
    ("genome", "options", "complaint"),
    [
        ({"a": BASES, "b": BASES}, {}, "name a region"),
        ({"a": chromosome()}, {}, "over the limit of 100,000"),
        ({"a": BASES}, {"region": "b:1-100"}, "no record named 'b'"),
        ({"a": "ACGT"}, {}, "motif needs 54"),
        ({"a": BASES}, {"model": random_window_model(np.random.default_rng(0)), "species": None}, "only a locator"),
    ],
)
def test_what_cannot_be_explained(genome, options, complaint):
    with pytest.raises(gpuori.GpuoriError, match=complaint):
        gpuori.explain(genome, **{"species": "sc"} | options)


def vcf(*changes):
    return HEADER + "\n" + "".join(f"a\t{at + 1}\t.\t{ref}\t{alt}\t.\tPASS\t.\n" for at, ref, alt in changes)


def effects(tmp_path, bases, changes, **options):
    (tmp_path / "in.vcf").write_text(vcf(*changes))
    return list(gpuori.variants({"a": bases}, tmp_path / "in.vcf", **{"species": "sc"} | options))


@pytest.mark.parametrize("circular", [False, True])
def test_each_variant_alone_scores_as_a_fresh_scan_does(tmp_path, circular):
    rng, bases = np.random.default_rng(0), plasmid() if circular else BASES
    middle = len(bases) - 40 if circular else BEST.position
    places = [0, len(bases) - 1, *(middle + rng.integers(-30, 30, 20)), *rng.integers(len(bases) - 30, size=15)]
    changes = [(at, bases[at : at + rng.choice([1, 1, 9])], random_dna(rng, rng.choice([1, 1, 6]))) for at in places]
    for effect, (at, ref, alt) in zip(effects(tmp_path, bases, changes, circular=circular), changes, strict=True):
        if effect.site is not None and max(effect.before, effect.after) > 0.01:
            moved = effect.site + (len(alt) - len(ref)) * (effect.site > at)
            after = best_near(edited(bases, [(at, ref, alt)]), moved, circular=circular)
            assert (effect.before, effect.after) == pytest.approx(
                (best_near(bases, effect.site, circular=circular), after), abs=1e-3
            )
        if abs(at - middle) <= 30:
            assert effect.before > 0.5 or effect.after != effect.before


def test_origins_lost_and_gained(tmp_path):
    core = BASES[BEST.position - 60 : BEST.position + 60]
    deletion, without = (BEST.position - 60, core, core[0]), edited(BASES, [(BEST.position - 60, core, core[0])])
    lost, far = effects(tmp_path, BASES, [deletion, (10, BASES[10], "N")])
    assert (lost.kind, lost.site, lost.before, far.kind) == ("lost", BEST.position, BEST.probability, "none")
    (gained,) = effects(tmp_path, without, [(BEST.position - 60, core[0], core)])
    assert (gained.kind, gained.before, gained.after) == ("gained", lost.after, lost.before)


def test_a_window_model_scores_variants_on_the_scans_grid(tmp_path):
    model, change = random_window_model(np.random.default_rng(0)), (5003, BASES[5003:5013], "TTTTAAAATT")
    (effect,) = effects(tmp_path, BASES, [change], species=None, model=model)
    expected = [best_near(bases, effect.site, 200, model=model) for bases in (BASES, edited(BASES, [change]))]
    assert [effect.before, effect.after] == expected


@pytest.fixture
def run(cli, tmp_path):
    def variants(data, *options):
        (tmp_path / "in.fa").write_bytes(fasta({"a": BASES.lower()}))
        (tmp_path / "calls").write_bytes(data.encode() if isinstance(data, str) else data)
        return cli("variants", tmp_path / "in.fa", tmp_path / "calls", "--species", "sc", *options)

    return variants


STRAINS = (
    '##fileformat=VCFv4.2\n##contig=<ID=a>\n##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
    f"{HEADER.splitlines()[1]}\tFORMAT\tone\ttwo\n"
    f"a\t101\t=x\t{BASES[100]}\t{BASES[100]}T,<DEL>,*\t.\t.\t.\tGT\t0/1\t2/2\n"
    f"a\t51\t.\t{BASES[50:52].lower()}\tg\t.\t.\t.\tGT\t./.\t1\n"
    f"a\t61\t.\t{BASES[60]}\t.\t.\t.\t.\tGT\t0\t0\n"
)


def test_alleles_and_samples(run):
    def table(*options):
        return [line.split("\t") for line in run(STRAINS, *options).out.decode().splitlines()[1:]]

    assert [(row[1], row[2], row[4], row[5] == "unscored") for row in table()] == [
        ("101", "'=x", f"{BASES[100]}T", False),
        ("101", "'=x", "<DEL>", True),
        ("101", "'=x", "*", True),
        ("51", ".", "g", False),
    ]
    assert (table("--sample", "one"), table("--sample", "two")) == (table()[:1], table()[1::2])
    assert "no sample 'three'; it has 'one', 'two'" in run(STRAINS, "--sample", "three").err


def test_structural_variants_and_missing_genotypes(run):
    assert b"unscored" in run(vcf((50, "N", "<DEL>"))).out
    for row in ("", "\tDP\t3\t4"):
        assert "line 8: " in run(STRAINS + f"a\t61\t.\t{BASES[60]}\tN\t.\t.\t.{row}\n", "--sample", "one").err


def test_a_vcf_file_however_it_was_saved(run, tmp_path):
    strains = STRAINS.replace("<DEL>", "GG")
    expected = run(strains).out
    with (
        pysam.VariantFile(tmp_path / "calls") as text,
        pysam.VariantFile(tmp_path / "b.bcf", "wb", header=text.header) as bcf,
    ):
        for row in text:
            bcf.write(row)
    forms = [
        gzip.compress(strains.encode()),
        "\ufeff" + strains.replace("\n", "\r\n\r\n"),
        (tmp_path / "b.bcf").read_bytes(),
    ]
    assert [run(form).out for form in forms] == [expected] * 3


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (vcf((5, BASES[5], "A"), (7, "GGGGGGG", "A")), f"REF at a:8 is GGGGGGG, but the genome has {BASES[7:14]}"),
        (vcf((len(BASES), "A", "T")), "the genome has only 35,000 bases"),
        (vcf((-1, "A", "T")), "REF at a:0"),
        (vcf((5, "A", "T")).replace("\na\t", "\nchrA\t"), "lacks: 'chrA'. The genome has 'a'"),
        (vcf((5, BASES[5], "A")) + "a\tseven\t.\tA\tT\t.\t.\t.\n", "line 4: this is not valid VCF"),
        (HEADER + "\na 6 . A T . . .\n", "line 3: this is not valid VCF"),
        (vcf((5, BASES[5], "A")) + f"a\t6\t.\t{BASES[5]}", "line 4: this is not valid VCF"),
        ("a\t5\t6\n", "begins with '##fileformat=VCF'"),
    ],
    ids=["REF", "past the end", "zero", "name", "position", "spaces", "cut short", "BED"],
)
def test_a_bad_vcf_file_gives_no_table(run, text, complaint):
    status, out, err = run(text)
    assert (status, out) == (1, b"")
    assert complaint in err
