"""Trains a run's teacher first: a transformer and word2vec, which err in different places."""

from __future__ import annotations

from spanwise.console import say
from spanwise.devices import gpu_count
from spanwise.encoders import find_checkpoint
from spanwise.inference.ensembling import check_members, make_ensemble
from spanwise.settings import Settings
from spanwise.store.model_folder import ModelFolder
from spanwise.store.run_folder import RunFolder
from spanwise.training.job import Job
from spanwise.training.process import as_flags, run_recipe


def with_own_teacher(job: Job) -> Settings:
    """The job's settings with that teacher. Each member is a run of its own, and resumes."""
    settings, task = job.settings, job.task
    run, checkpoint = RunFolder(settings.actions.output_dir), settings.training.teacher_checkpoint
    find_checkpoint(checkpoint or "")
    folder = run.path / "teacher"
    if not folder.exists():  # Or a run that cannot go on here would find that out an hour late.
        run.check_resumable({"teacher_checkpoint": checkpoint})
    data, reading, devices = settings.data, settings.reading, settings.devices
    shared = {
        "seed": settings.training.seed,
        "units": job.info.units,
        "fold_text": data.fold_text,
        "line_breaks": job.rules.line_breaks,
        "label_file": data.label_file,
        **task.flags(),
        "encoding": reading.encoding,
        "text_column": reading.text_column,
    }
    members: dict[str, dict[str, object]] = {
        "word2vec": {
            "unlabelled_file": settings.encoder.unlabelled_file,
            "term_file": settings.encoder.term_file,
        },
        "bert": {
            "init_checkpoint": checkpoint,
            "max_batch_pieces": devices.max_batch_pieces,
            "do_export": not gpu_count(),  # A CPU reads the unlabelled text faster in int8.
            "export_formats": "onnx_int8",
        },
    }
    documents = {"train": job.data.train.documents, "dev": job.data.dev}
    for name, own in members.items():
        say("== Training the teacher's {}", name)
        flags = {"flagfile": f"few_labels_{name}", "do_train": True, "output_dir": folder / name}
        run_recipe(as_flags({**flags, **shared, **own}), documents)
    models, both = [ModelFolder.open(folder / name) for name in members], folder / "both"
    check_members(models, both)
    scores = make_ensemble(models, both, job.data.dev, None, settings.actions.eval_batch_size)
    say("== Together they have a dev F1 of {:.2%}, and now teach", scores.f1 if scores else 0)
    return settings.with_flags({"teacher": [str(both)], "teacher_checkpoint": None})
