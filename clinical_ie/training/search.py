"""Runs Optuna's tree-structured Parzen estimator over the settings of a config."""

import json
from pathlib import Path
from typing import Any

from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.common.params import evaluate_snippet

from clinical_ie.documents.record import InputError

_RANDOM_TRIALS = 5
_HAS_SETTING = """local has(config, keys) = keys == []
  || std.isObject(config) && std.objectHasAll(config, keys[0]) && has(config[keys[0]], keys[1:]);"""
_SPACE = 'each setting needs a list of choices, or {"low": ..., "high": ...} with "log" or "step" if wanted'


def search(config: Path, space_file: Path, folder: Path, trials: int) -> dict[str, Any]:
    """
    The space maps a setting to its choices or its range. A setting is a field of the config, hidden ones included, or
    a dotted path to one. Returns the best trial so far, by the config's own validation metric.
    """
    try:
        import optuna
        from optuna.storages.journal import JournalFileBackend
    except ImportError:
        raise InputError("searching needs Optuna: pip install 'clinical_ie[search]'") from None

    space = _read_space(space_file, config)
    folder.mkdir(parents=True, exist_ok=True)
    journal = JournalFileBackend(str(folder / "trials.log"))
    study = optuna.create_study(
        storage=optuna.storages.JournalStorage(journal), study_name="search", direction="maximize", load_if_exists=True
    )
    # Seeded by the count, so that a search that is continued does not draw its first trials again.
    study.sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=len(study.trials))

    def objective(trial: optuna.Trial) -> float:
        trial_config, run = folder / f"trial_{trial.number}.jsonnet", folder / f"trial_{trial.number}"
        settings = {name: _suggest(trial, name, values) for name, values in space.items()}
        trial_config.write_text(_with_settings(config, settings), encoding="utf-8")
        params = Params.from_file(trial_config)
        signed = params["trainer"].get("validation_metric", "-loss")
        train_model(params, run)
        metrics = json.loads((run / "metrics.json").read_text())
        names = [signed] if isinstance(signed, str) else signed
        return sum(metrics[f"best_validation_{name[1:]}"] * (1 if name[0] == "+" else -1) for name in names)

    # A trial whose loss diverges has failed, and the search goes on.
    study.optimize(objective, n_trials=trials, catch=(ValueError, FloatingPointError))
    if not study.get_trials(states=[optuna.trial.TrialState.COMPLETE]):
        raise InputError(f"{folder}: no trial has finished; each one's out.log says why")
    best = study.best_trial
    return {"score": best.value, "settings": best.params, "folder": str(folder / f"trial_{best.number}")}


def _read_space(path: Path, config: Path) -> dict[str, Any]:
    try:
        space = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: not JSON: {error}") from None
    if not isinstance(space, dict) or not space or not all(map(_is_dimension, space.values())):
        raise InputError(f"{path}: {_SPACE}")
    if "validation_data_path" not in Params.from_file(config):
        raise InputError(f"{config}: a search needs validation_data_path")
    for name in space:
        # jsonnet would accept a misspelt setting, and every trial would be the same.
        call = f"has({_imported(config)}, {json.dumps(name.split('.'))})"
        if not json.loads(evaluate_snippet("space", _HAS_SETTING + call)):
            raise InputError(f"{path}: {config} has no setting {name}; give it a value there first")
    return space


def _is_dimension(values: Any) -> bool:
    if isinstance(values, list):
        return bool(values) and not any(isinstance(value, (list, dict)) for value in values)
    return (
        isinstance(values, dict)
        and set(values) <= {"low", "high", "log", "step"}
        and all(isinstance(values.get(key), (int, float)) for key in ("low", "high"))
        and values["low"] <= values["high"]
    )


def _suggest(trial: Any, name: str, values: Any) -> Any:
    if isinstance(values, list):
        return trial.suggest_categorical(name, values)
    whole = all(isinstance(values.get(key, 1), int) for key in ("low", "high", "step"))
    return (trial.suggest_int if whole else trial.suggest_float)(name, **values)


def _imported(config: Path) -> str:
    return f"(import {json.dumps(str(config.resolve()), ensure_ascii=False)})"


def _with_settings(config: Path, settings: dict[str, Any]) -> str:
    """As jsonnet and not as AllenNLP's overrides, so that sizes computed from a setting follow it."""
    lines = [_imported(config)]
    for name, value in settings.items():
        *parents, last = map(json.dumps, name.split("."))
        opening = "".join(f"{{ {parent}+: " for parent in parents)
        lines.append(f"+ {opening}{{ {last}: {json.dumps(value)} }}{' }' * len(parents)}")
    return "\n".join(lines) + "\n"
