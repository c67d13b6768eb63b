"""From `pip install` to tagging, in a folder that holds the user's own tokenization.py."""

import csv
import json
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import front_ends
import httpx
import pandas
import pytest
from serving import running
from support import run_command

from _environments.targets import PLATFORM
from _environments.tools import ROOT

ON_X86_LINUX = PLATFORM == "linux-64"
EXTRAS = ["tf1", "tf2"] if ON_X86_LINUX else ["tf2"]
TEXTS = ["患者左膝疼痛，行膝关节镜检查。", "因发热、咳嗽入院，胸部CT示肺炎。"]
PAGE = (ROOT / "docs" / "table.md").read_text("utf-8").replace("\\\n", "")
[WALKTHROUGH] = [part for part in PAGE.split("\n## ") if part.startswith("The whole chain")]
TRAIN, TAG, LOAD, SERVE, ASK = re.findall("```sh\n(.*?)```", WALKTHROUGH, re.S)


def locked_python(name):
    """Asks scripts/run, which sets the environment up if need be."""
    command = ["env", f"SPANWISE_ENV={name}", ROOT / "scripts" / "run", "which", "python"]
    return Path(subprocess.check_output(command, text=True).strip())


def tag(installation, model, *options):
    output = installation.run("spanwise", "tag", model, *options, text="\n".join(TEXTS)).stdout
    records = [json.loads(line) for line in output.splitlines()]
    assert [record["text"] for record in records] == TEXTS
    return [spans(record) for record in records]


def spans(record):
    return [(entity["start"], entity["end"], entity["type"]) for entity in record["entities"]]


@contextmanager
def serving(installation, *arguments):
    command = [installation.bin / "spanwise", *arguments, "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, **installation.options) as server:
        try:
            url = next(word for line in server.stderr for word in line.split() if "://" in word)
            assert urlsplit(url).hostname == "127.0.0.1"
            with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
                yield client
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def trainers(wheel, new_installation):
    """With no index, pip succeeds only if the locked packages satisfy the extra."""
    result = {}
    for extra in EXTRAS:
        python = locked_python(extra)
        result[extra] = installation = new_installation(python)
        installation.install("--no-deps", wheel)  # First, or the checkout would count as installed.
        # A folder named in a .pth file has its own .pth files ignored: the checkout stays out.
        packages = next(python.parents[1].glob("lib/python3*/site-packages"))
        (installation.site_packages / "locked.pth").write_text(f"{packages}\n")
        installation.install("--no-index", f"{wheel}[{extra}]")
    return result


@pytest.fixture(scope="module")
def models(trainers, project):
    """Each environment's exported model, and the entities that TensorFlow finds with it."""
    result = {}
    for extra, trainer in trainers.items():
        output = f"--output_dir=output/{extra}"
        trainer.run(
            "run-sequence-labeling",
            *("--do_train", "--nodo_export", "--backbone=word2vec", "--head=crf"),
            "--data_dir=data",
            *("--num_train_epochs=1", "--head_learning_rate=0.05", "--train_batch_size=8", output),
        )
        trainer.run("run-sequence-labeling", "--do_export", "--export_formats=onnx", output)
        model = project / "output" / extra / "model"
        result[model] = tag(trainer, model, "--backend=tensorflow")
        assert any(result[model])
    return result


@pytest.fixture(scope="module", params=["oldest", "newest"] if ON_X86_LINUX else ["this"])
def deployment(request, wheel, git_url, new_installation, locked_prefix):
    """`spanwise[onnx]` with whatever the index offers today."""
    python, source = sys.executable, wheel.as_uri()
    if request.param == "oldest":
        python, source = locked_python("tf1"), git_url
    elif request.param == "newest":
        python = locked_prefix("newest") / "bin" / "python"
    installation = new_installation(python)
    installation.install(f"spanwise[onnx] @ {source}")
    assert not list(installation.site_packages.glob("tensorflow*"))
    return installation


@pytest.mark.parametrize("extra", EXTRAS)
def test_the_installed_command_finds_its_own_copy_of_a_config(trainers, extra):
    trainer = trainers[extra]
    located = trainer.run("python", "-c", "import spanwise; print(spanwise.__file__)").stdout
    assert located.startswith(str(trainer.site_packages))
    # Flags are checked only once their file has been read.
    result = trainer.run("run-sequence-labeling", "--flagfile=ccks2017", exit_code=2)
    assert "nothing to do" in result.stderr


def test_the_installed_package_trains_from_python(trainers):
    program = (
        "import spanwise; dev = spanwise.read('data/dev');"
        "run = spanwise.train('output/python', 'student', dev, dev, num_train_epochs=1);"
        "print(spanwise.score(dev, spanwise.Tagger.load(run.model).tag(dev)).records, len(dev))"
    )
    scored, given = trainers[EXTRAS[0]].run("python", "-c", program).stdout.split()
    assert scored == given


def test_an_export_tags_alike_without_tensorflow(deployment, models):
    assert {model: tag(deployment, model) for model in models} == models


def test_the_onnx_extra_is_enough_to_serve(deployment, models):
    model, expected = next(iter(models.items()))
    with serving(deployment, "serve", model) as client:
        page = client.get("/")
        documents = client.post("/tag", json={"texts": TEXTS}).json()["documents"]
    assert "<textarea" in page.text
    assert [spans(record) for record in documents] == expected


@pytest.fixture(scope="module")
def walkthrough_model(trainers, project):
    shutil.copytree(ROOT / "examples" / "chain", project / "examples" / "chain")
    trainers["tf2"].shell(TRAIN)


def test_the_walkthrough(deployment, walkthrough_model, project):
    assert "warning" not in deployment.shell(TAG).stderr
    first = json.loads((project / "output/facts.jsonl").read_text("utf-8").split("\n")[0])
    names = [each["text"] for each in first["entities"]]
    assert names == ["高血压", "糖尿病", "二甲双胍", "血糖"]
    denied, disease, drug, _ = first["entities"]
    assert (denied["attributes"]["status"], disease["codes"]) == ("negated", ["D1"])
    assert (drug["attributes"]["value"], drug["attributes"]["unit"]) == ("0.5", "g")
    assert [(r["head"], r["type"], r["tail"]) for r in first["relations"]] == [(2, "treats", 1)]

    deployment.shell(LOAD)
    written = csv.DictReader((project / "output/patients.csv").read_text("utf-8-sig").splitlines())
    lines = re.findall(r"^\|( (?:patient|\d+) .*)\|.*\|$", WALKTHROUGH, re.M)
    header, *shown = [[cell.strip() for cell in line.split("|")] for line in lines]
    assert [[row[name] for name in header] for row in written] == shown
    assert "value=11.2;unit=mmol/L" in (project / "output/note_nlp.csv").read_text("utf-8")

    _, url, _, body = shlex.split(ASK)
    with serving(deployment, *shlex.split(SERVE)[1:]) as client:
        [served] = client.post(urlsplit(url).path, content=body).json()["documents"]
    assert without_scores(served) == without_scores(first)


@pytest.fixture(scope="module")
def with_spark(wheel, new_installation, locked_prefix):
    installation = new_installation(sys.executable)
    installation.install(f"spanwise[spark] @ {wheel.as_uri()}")
    assert not list(installation.site_packages.glob("tensorflow*"))
    variables = installation.options["env"]
    if ON_X86_LINUX:
        variables["JAVA_HOME"] = str(locked_prefix("java") / "lib/jvm")
    elif not shutil.which("java"):
        pytest.skip("there is no Java here, and it has no lock for this platform")
    variables["PATH"] = f"{installation.bin}:{variables['PATH']}"
    variables["SPARK_HOME"] = str(installation.site_packages / "pyspark")
    variables.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_SCALA_VERSION="2.13")
    return installation


@pytest.fixture(scope="module")
def on_spark(with_spark, walkthrough_model, tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("it finds the executor to end in /proc")
    program, scratch = Path(__file__).with_name("spark_session.py"), tmp_path_factory.mktemp("s")
    arguments = ("output/relations/model", "examples/chain/terms.tsv", scratch)
    return json.loads(with_spark.run("python", program, *arguments).stdout.splitlines()[-1])


def test_spark_gives_what_a_tagger_gives_even_if_an_executor_dies(on_spark):
    expected = on_spark["expected"]
    assert expected[0]["relations"]
    assert on_spark["killed"]
    for name in ("tagged", "after_a_kill", "in_two_calls"):
        assert on_spark[name] == expected, name


def test_the_four_front_ends_give_the_same_records_and_diagnostics(on_spark, project):
    folder = Path(on_spark["scratch"])
    steps = front_ends.steps_of(
        folder / "terms.tsv", (project / "output/relations/model").resolve()
    )
    assert [kind for kind, *_ in on_spark["jobs"]["diagnostics"]] == front_ends.KINDS
    for front_end in (
        (front_ends.by_command, run_command, steps, folder),
        (front_ends.by_python, steps, folder),
        (front_ends.by_server, running, steps),
    ):
        assert front_ends.outcome(*front_end) == on_spark["jobs"], front_end[0]


def test_spark_deidentifies_as_python_does(on_spark):
    by_spark, by_python = on_spark["deidentified"]
    assert by_spark == by_python
    assert sum("立勤" in each["text"] for each in by_spark) == 1  # That patient has no such name.
    assert "phone" not in on_spark["safe_columns"]


def test_spark_columns_are_typed_and_a_null_stays_null(on_spark):
    assert list(on_spark["types"]) == ["id", "My.Note", "entities", "relations", "error"]
    assert on_spark["types"]["relations"].startswith("array<struct<head:int,tail:int,type:string")
    entities = [each for record in on_spark["expected"] for each in record["entities"]]
    assert on_spark["negated"] == sum(e["attributes"]["status"] == "negated" for e in entities) > 0
    assert [value for name, value in on_spark["null"].items() if name != "id"] == [None] * 4


def test_on_spark_a_row_of_another_partition_settles_the_order_of_dates(on_spark):
    assert on_spark["dates"] == ["2019-04-02", "2019-04-24", None]
    assert "date_order" in on_spark["ambiguous"]


def test_a_spark_worker_loads_once_and_keeps_to_its_core(on_spark):
    used = [each for each in on_spark["workers"] if each["uses"]]
    assert max(each["uses"] for each in used) > 1
    assert {(each["loads"], each["threads"]) for each in used} == {(1, "1")}


def test_on_spark_a_bad_row_gets_an_error_and_a_bad_call_is_refused(on_spark):
    undecoded, outside, sound = on_spark["spoilt"]
    assert (undecoded["entities"], "not UTF-8" in undecoded["error"]) == (None, True)
    assert (outside["entities"], "80" in outside["error"]) == (None, True)
    assert (sound["entities"][0]["attributes"]["status"], sound["error"]) == ("negated", None)
    causes = ["no column 'text'", "holds int", "works on entities", "'Error'", "no/such", "a list"]
    for cause, message in zip(causes, on_spark["refusals"]):
        assert cause in message


def test_the_example_job_goes_from_parquet_to_the_table(with_spark, tmp_path):
    notes, terms = ROOT / "examples/notes.csv", f"terms:{ROOT}/examples/terms.tsv"
    pandas.read_csv(notes, dtype=str).to_parquet(tmp_path / "notes.parquet")
    places = [tmp_path / name for name in ("notes.parquet", "tagged", "patients.csv")]
    job = ["--master=local[1]", "--conf=spark.ui.enabled=false", ROOT / "examples/spark_job.py"]
    with_spark.run("spark-submit", *job, *places, terms, "rules:status")
    tagged = with_spark.run("spanwise", "tag", terms, notes, "--then=rules:status").stdout
    table = with_spark.run("spanwise", "table", "-", "--by=patient", text=tagged).stdout
    assert places[-1].read_text("utf-8").splitlines() == table.splitlines()


def without_scores(record):
    """A score's last digit depends on its batch."""
    return [{**each, "score": None} for each in (*record["entities"], *record["relations"])]


def test_training_without_tensorflow_names_the_extras(deployment):
    message = deployment.run("run-sequence-labeling", "--do_train", exit_code=2).stderr
    assert message.startswith("error: this needs TensorFlow")
    assert "`tf1` or `tf2`" in message


def test_the_base_install_has_the_data_commands(wheel, new_installation):
    base = new_installation(sys.executable)
    base.install(wheel)
    assert "serve" in base.run("spanwise", "--help").stdout
    assert json.loads(base.run("spanwise", "check", "data", "--json").stdout)
    base.run("spanwise", "convert", "data/dev", "dev.jsonl", "--to=jsonl")
    scores = base.run("spanwise", "score", "data/dev", "dev.jsonl", "--json").stdout
    assert json.loads(scores)["f1"] == 1
