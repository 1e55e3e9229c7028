"""The paper's variants and baselines, through `compare`."""

import argparse
import json

import pytest
from allennlp.common import Params

from clinical_ie.commands.compare import Compare
from clinical_ie.commands.configs import Configs
from tests.training_runs import LABELLED, ROOT, small_config


def compare(configs, tmp_path, settings):
    paths = [small_config(name, tmp_path, settings).rename(tmp_path / name.split("/")[-1]) for name in configs]
    data = [str(LABELLED)]
    Compare().run(argparse.Namespace(configs=paths, train=data, dev=data, test=data, runs=tmp_path / "runs"))
    return json.loads((tmp_path / "runs" / "scores.json").read_text())


@pytest.mark.parametrize(
    "name, task",
    [
        ("01_cross_product", "sx_property"),
        ("02_pairwise", "rx_property"),
        ("05_no_kg_context", "sx_property"),
        ("07_no_kg_context_buffer_multitask", "sx_property"),
        ("08_bran", "rx_property"),
    ],
)
def test_each_variant_learns_a_few_records_by_heart(name, task, tmp_path, capsys):
    settings = "dropout: 0, augmenters: [], learning_rate: 0.01, data_loader+: { batches_per_epoch: 200 }"
    scores = compare([f"ablations/{name}.jsonnet"], tmp_path, settings)
    assert scores[name]["end to end"][task]["f1"] > 0.8
    assert f"| {name} | " in capsys.readouterr().out


def test_the_nearest_rule_gets_all_but_the_shared_properties(tmp_path):
    scores = compare(["ablations/09_nearest.jsonnet"], tmp_path, "")["09_nearest"]["relation only"]
    assert scores["sx_relations"]["f1"] == scores["rx_relations_across_turns"]["f1"] == 1
    # Of 14 links, it misses the second owner of two shared properties, and gives `PO` to the nearer `vitamin D`.
    assert scores["rx_relations"]["recall"] == pytest.approx(11 / 14)


def test_the_papers_config_has_table_2_and_trains(tmp_path):
    config = Params.from_file(ROOT / "training_config" / "rsat_paper.jsonnet").as_dict(quiet=True)
    encoder = config["model"]["text_encoder"]
    assert (encoder["encoder"]["hidden_size"], encoder["dropout"], config["model"]["alpha"]) == (1024, 0.4, 0.01)
    compare(["rsat_paper.jsonnet"], tmp_path, "")
    assert json.loads((tmp_path / "runs" / "rsat_paper" / "metrics.json").read_text())["training_reg_loss"] > 0


def test_copied_configs_stand_alone(tmp_path):
    Configs().run(argparse.Namespace(output=tmp_path / "mine"))
    assert Params.from_file(tmp_path / "mine" / "rsat_sx.jsonnet")["model"]["type"] == "memory_buffer_relation"
