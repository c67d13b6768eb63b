"""Which tests run in which environment, and which of them may skip."""

import sys
from pathlib import Path

import pytest

HERE = "tf1" if sys.version_info[:2] == (3, 7) else "tf2"
BOTH = "both"
TESTS = Path(__file__).parent

# Where a folder or a file runs when both environments run. The longest name that fits decides.
# What meets TensorFlow, or a library whose two versions differ, runs in both, as does what is not
# listed. Of the rest, tf1 gets most, since Python 3.7 refuses more than 3.11 does. Slow tests go
# wherever that lets the two runs end together.
ONCE_IN = {
    "cli/test_check.py": "tf1",
    "cli/test_jobs.py": "tf1",
    "cli/test_long_jobs.py": "tf1",
    "codes": "tf1",
    "codes/test_learnt_codes.py": "tf2",
    "corpus": "tf1",
    "formats/test_format_properties.py": "tf2",
    "formats/test_published_corpora.py": "tf1",
    "inference/test_ensembles.py": "tf1",
    "inference/test_tagger.py": "tf1",
    "labelling": "tf1",
    "labelling/test_retraining.py": "tf2",
    "packaging": "tf2",
    "relations": "tf1",
    "replacing": "tf1",
    "review": "tf1",
    "rules/test_cue_file.py": "tf1",
    "rules/test_identifiers.py": "tf1",
    "rules/test_status_rules.py": "tf1",
    "rules/test_value_rules.py": "tf1",
    "scoring": "tf1",
    "test_environment_setup.py": "tf2",
    "test_manual.py": "tf2",
    "test_translations.py": "tf2",
    "text": "tf1",
    "training/test_auto.py": "tf2",
    "training/test_configs.py": "tf2",
    "training/test_own_task.py": "tf1",
    "training/test_review_and_evidence.py": "tf1",
    "training/test_second_round.py": "tf1",
    "training/test_typed_notes.py": "tf1",
    "training/test_users_files.py": "tf1",
}

# Folders, files and tests that are slow. So is each test on the real corpora.
SLOW = {
    "cli/test_jobs.py",
    "cli/test_long_jobs.py",
    "cli/test_tag.py::test_a_slow_pipe_is_answered_line_by_line_and_a_closed_one_ends_quietly",
    "encoders/test_hub_download.py",
    "export/test_onnx_exports.py::test_a_row_does_not_depend_on_its_batch",
    "export/test_onnx_exports.py::test_exports_follow_tensorflow_at_any_batch_size_and_length",
    "inference/test_ensembles.py",
    "inference/test_steps.py::test_a_tagger_works_in_a_process_pool",
    "model/test_encoder.py::test_outputs_and_gradients_equal_bert_tensorflows",
    "model/test_encoder.py::test_products_in_16_bits_change_the_result_a_little",
    "model/test_encoder.py::test_recomputing_changes_no_gradient",
    "model/test_gpu_readiness.py",
    "model/test_heads.py::test_a_rows_emissions_do_not_depend_on_its_batch",
    "packaging",
    "server/test_behind_nginx.py",
    "server/test_labelling_page.py",
    "server/test_page_in_chromium.py",
    "server/test_page_results.py",
    "server/test_serve_command.py::test_it_serves_a_real_model_logs_no_text_and_stops_cleanly",
    "training/test_attributes.py",
    "training/test_auto.py::test_a_run_resumes_keeps_the_best_and_is_repeated_by_its_flag_file",
    "training/test_auto.py::test_with_no_network_and_no_dev_it_trains_word2vec_from_python",
    "training/test_configs.py::test_the_papers_table_gives_only_what_was_measured",
    "training/test_curve.py",
    "training/test_devices.py",
    "training/test_distilling.py",
    "training/test_importing.py",
    "training/test_learning_relations.py",
    "training/test_no_labels.py",
    "training/test_nested.py",
    "training/test_own_task.py",
    "training/test_pipeline.py::test_english_columns_with_a_frozen_albert_and_a_label_map",
    "training/test_pipeline.py::test_the_reference_encoder_trains_or_says_why_not",
    "training/test_pipeline.py::test_the_tpus_static_graph_trains_on_the_cpu",
    "training/test_python_api.py",
    "training/test_quick_and_few.py",
    "training/test_real_faults.py",
    "training/test_resuming.py",
    "training/test_review_and_evidence.py",
    "training/test_second_round.py",
    "training/test_splitting_steps.py",
    "training/test_stored_runs.py::test_a_stopped_run_ends_as_it_would_have",
    "training/test_two_machines.py",
    "training/test_typed_notes.py",
    "training/test_word2vec_features.py",
}

# The only reasons for which a test may skip in CI: each is a fact of the machine.
ALLOWED_SKIPS = (
    "set SPANWISE_CORPORA",
    "no lock for this platform",
    "CUDA needs x86-64 Linux",
    "TensorFlow has no CUDA here",
    "GNU gettext is not installed",
)


def pytest_addoption(parser):
    parser.addoption("--shared", action="store_true", help="the other environment runs too")
    parser.addoption("--strict_skips", action="store_true", help="an unlisted skip is a failure")


def pytest_configure(config):
    config.addinivalue_line("markers", "only_in(environment): see support.only_in")
    if config.getoption("strict_skips"):
        config.pluginmanager.register(StrictSkips())


def names_of(item):
    """As the tables have them: its function's, its file's, and then its folders'."""
    file = item.path.relative_to(TESTS)
    return [f"{file.as_posix()}::{item.originalname}", *map(Path.as_posix, (file, *file.parents))]


def pytest_itemcollected(item):
    if SLOW.intersection(names_of(item)) or "corpora" in item.fixturenames:
        item.add_marker(pytest.mark.slow)


def environment_of(item):
    marker = item.get_closest_marker("only_in")
    if marker:
        return marker.args[0]
    listed = (ONCE_IN[name] for name in names_of(item) if name in ONCE_IN)
    return next(listed, BOTH) if item.config.getoption("shared") else BOTH


def pytest_collection_modifyitems(config, items):
    kept, others = [], []
    for item in items:
        (kept if environment_of(item) in (HERE, BOTH) else others).append(item)
    config.hook.pytest_deselected(items=others)
    items[:] = kept


class StrictSkips:
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self):
        self._judge((yield).get_result())

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self):
        self._judge((yield).get_result())

    @staticmethod
    def _judge(report):
        if report.skipped and not hasattr(report, "wasxfail"):
            reason = report.longrepr[2]
            if not any(allowed in reason for allowed in ALLOWED_SKIPS):
                report.outcome = "failed"
                report.longrepr = f"{reason}. Mend the cause, or list it in tests/selection.py."
