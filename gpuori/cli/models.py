import json
import textwrap
from dataclasses import asdict
from typing import Annotated

import gpuori
from gpuori.cli.options import Json, method_option
from gpuori.cli.terminal import show_result
from gpuori.methods import BUNDLED_METHODS, LOCATOR, one_of
from gpuori.models.catalogue import SPECIES


def models(
    method: Annotated[str, method_option((*BUNDLED_METHODS, "all"), "")] = LOCATOR,
    as_json: Json = False,
) -> None:
    """List the bundled models, with their training data and accuracy."""
    method = one_of((*BUNDLED_METHODS, "all"), method, "method")
    methods = BUNDLED_METHODS if method == "all" else (method,)
    bundled = [gpuori.load_model(species.model_path(one)) for species in SPECIES for one in methods]
    if as_json:
        rows = [
            {"species": model.card.name, "method": model.method}
            | {"min_score": model.min_score, "min_distance": model.min_distance}
            | asdict(model.card)
            for model in bundled
        ]
        show_result(json.dumps(rows, indent=2))
    else:
        show_result("\n\n".join(map(_describe, bundled)))


def _describe(model: "gpuori.Model") -> str:
    card = model.card
    figures = card.held_out or card.out_of_fold
    accuracy = (
        f"precision {figures['precision']:.2f}, recall {figures['recall']:.2f}, F1 {figures['f1']:.2f}, "
        f"average precision {figures['average_precision']:.2f}"
    )
    lines = {
        "caveat": card.caveat,
        "trained on": f"{card.origins} origins in {card.bases:,} bases: {card.training_data}",
        "held out": f"{accuracy} (whole chromosomes)" if card.held_out else "",
        "out of fold": "" if card.held_out else f"{accuracy} (from the folds that also set the threshold)",
        "defaults": f"--min-score {model.min_score:.3f} --min-distance {model.min_distance}"
        + (f" --step {model.step}" if isinstance(model, gpuori.WindowModel) else ""),
    }
    details = (
        textwrap.fill(text, 100, initial_indent=f"  {label:12}", subsequent_indent=" " * 14)
        for label, text in lines.items()
        if text
    )
    return "\n".join([f"{card.name}  {card.organism}, {model.method}", *details])
