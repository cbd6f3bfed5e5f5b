import json
import textwrap
from dataclasses import asdict

import gpuori
from gpuori.cli.options import Json
from gpuori.cli.terminal import show_result
from gpuori.models.catalogue import SPECIES


def models(as_json: Json = False) -> None:
    """List the bundled models, with their training data and held-out accuracy."""
    bundled = {species.code: gpuori.load_model(species.model_path) for species in SPECIES}
    if as_json:
        rows = [
            {"species": code, "min_score": model.min_score, "min_distance": model.min_distance} | asdict(model.card)
            for code, model in bundled.items()
        ]
        show_result(json.dumps(rows, indent=2))
    else:
        show_result("\n\n".join(_describe(code, model) for code, model in bundled.items()))


def _describe(code: str, model: "gpuori.Locator") -> str:
    card, figures = model.card, model.card.held_out
    lines = {
        "caveat": card.caveat,
        "trained on": f"{card.origins} origins in {card.bases:,} bases: {card.training_data}",
        "held out": f"precision {figures['precision']:.2f}, recall {figures['recall']:.2f}, F1 {figures['f1']:.2f}, "
        f"average precision {figures['average_precision']:.2f} (whole chromosomes)",
        "defaults": f"--min-score {model.min_score:.3f} --min-distance {model.min_distance}",
    }
    details = (
        textwrap.fill(text, 100, initial_indent=f"  {label:12}", subsequent_indent=" " * 14)
        for label, text in lines.items()
        if text
    )
    return "\n".join([f"{code}  {card.organism}, locator", *details])
