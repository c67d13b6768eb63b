"""Runs in an installation with PySpark and no TensorFlow, and prints what it saw as JSON.

It is one program, as a cluster takes long to start. Its arguments are a model and a term list.
"""

import importlib
import json
import os
import shutil
import signal
import sys
from dataclasses import replace
from pathlib import Path

from pyspark import TaskContext
from pyspark.sql import SparkSession
from pyspark.sql.functions import col, explode

import spanwise
from spanwise import InputError, Tagger, spark

model, terms, scratch = sys.argv[1], f"terms:{sys.argv[2]}", Path(sys.argv[3])
session = (
    SparkSession.builder.master("local-cluster[2,1,1024]")
    .config("spark.ui.enabled", "false")
    .config("spark.sql.execution.arrow.maxRecordsPerBatch", "7")
    .getOrCreate()
)
texts = [each.text for each in spanwise.read("examples/chain/notes.csv")] * 20 + ["", "😀血糖5"]
notes = session.createDataFrame(list(enumerate([*texts, None])), "id int, `My.Note` string")
steps = [terms, "rules:status", "rules:values", "codes:examples/chain/codes.csv:DISEASE", model]
seen = {}


def records(documents):
    """Without scores of models, whose last digit depends on the batch."""
    return [
        replace(
            each, id="", relations=tuple(replace(r, score=None) for r in each.relations)
        ).to_record()
        for each in documents
    ]


def tagged_records(tagged):
    documents = sorted(spark.documents(tagged, "My.Note"), key=lambda each: int(each.id))
    return records(documents)


def refusal(*arguments, **options):
    try:
        spark.tag(*arguments, **options)
    except InputError as error:
        return str(error)


def kill_once(batches):
    """Ends its own executor, which is this cluster's, after the first batch has been tagged."""
    for number, batch in enumerate(batches):
        if number == 1 and not TaskContext.get().partitionId() and not killed.exists():
            killed.touch()
            daemon = Path(f"/proc/{os.getppid()}/stat").read_text()
            executor = int(daemon.rpartition(")")[2].split()[1])
            assert b"ExecutorBackend" in Path(f"/proc/{executor}/cmdline").read_bytes()
            os.kill(executor, signal.SIGKILL)
        yield batch


def worker_state(batches):
    import pyarrow

    from spanwise.spark._executor import _loaded

    for _ in batches:
        pass
    cache = _loaded.cache_info()
    state = {"process": os.getpid(), "loads": cache.misses, "uses": cache.misses + cache.hits}
    yield pyarrow.RecordBatch.from_pylist([{**state, "threads": os.environ["OMP_NUM_THREADS"]}])


seen["expected"] = records(Tagger.load(steps[0], then=steps[1:]).tag([*texts, None]))
copy = shutil.copytree(model, scratch / "model")
tagged = spark.tag(notes.repartition(6), steps[0], "my.note", [*steps[1:-1], copy])
shutil.rmtree(copy)  # So the executors can have only what was shipped.
seen["types"] = dict(tagged.dtypes)
seen["tagged"] = tagged_records(tagged)
# The workers that have just tagged are idle, and Spark gives them these tasks too.
kinds = "process long, loads long, uses long, threads string"
states = session.range(4, numPartitions=4).mapInArrow(worker_state, kinds).collect()
seen["workers"] = [each.asDict() for each in states]
seen["null"] = tagged.where(f"id = {len(texts)}").first().asDict()
entities = tagged.select(explode("entities").alias("e"))
seen["negated"] = entities.where(col("e.attributes.status") == "negated").count()

killed = scratch / "killed"
plain = tagged.withColumnRenamed("My.Note", "note")
survivors = plain.mapInArrow(kill_once, plain.schema).toDF(*tagged.columns)
seen["after_a_kill"] = tagged_records(survivors)
seen["killed"] = killed.exists()

found = spark.tag(notes, terms, "My.Note")
seen["in_two_calls"] = tagged_records(spark.tag(found, steps[1], "My.Note", steps[2:]))
kinds = "raw binary, entities array<struct<start: int, `end`: int, type: string>>"
rows = [(b"\xff\xfe", None), (b"no fever", [(3, 80, "SIGN")]), (b"no fever", [(3, 8, "SIGN")])]
spoilt = session.createDataFrame(rows, kinds).withColumn("text", col("raw").cast("string"))
outcome = spark.tag(spoilt.coalesce(1), "rules:status").select("entities", "error").collect()
seen["spoilt"] = [each.asDict(recursive=True) for each in outcome]
rows = [("03/04/2019", "昨日发热"), ("25/04/2019 10:30", "昨日发热"), (None, "昨日发热")]
dated = session.createDataFrame(rows, "note_date string, text string")
found = spark.tag(dated, "rules:dates").collect()
seen["dates"] = [each.entities[0].attributes.get("date") for each in found]
seen["ambiguous"] = refusal(dated.limit(1), "rules:dates")
seen["refusals"] = [
    refusal(notes, terms),
    refusal(notes, terms, "id"),
    refusal(notes, "rules:status", "My.Note"),
    refusal(notes.withColumnRenamed("id", "Error"), terms, "My.Note"),
    refusal(notes, "no/such/model", "My.Note"),
    refusal(texts, terms),
]
rows = [
    (f"n{at}", f"P{at % 3}", f"2019/3/{at + 1}", "外科", "13800138000", text)
    for at, text in enumerate(
        ["立勤2019年3月1日发热。"] * 3 + ["姓名：赵立勤，咳嗽。"] * 2 + [None]
    )
]
names, options = ["id", "patient", "date", "My.Ward", "phone"], {"key": scratch / "key"}
given = spark.tag(session.createDataFrame(rows, [*names, "text"]).repartition(4), terms)
safe = spark.deidentify(given, keep="My.Ward", **options)
tagged = sorted(spark.documents(given, meta=names[1:]), key=lambda each: each.id)
seen["deidentified"] = [
    sorted((each.to_record() for each in documents), key=lambda each: each["id"])
    for documents in (
        spark.documents(safe, meta=names[1:4]),
        spanwise.deidentify(tagged, keep="My.Ward", **options).value,
    )
]
seen["safe_columns"] = safe.columns
sys.path.insert(0, str(Path(__file__).parent.parent))
front_ends = importlib.import_module("front_ends")
chain = front_ends.steps_of(front_ends.prepare(scratch), Path(model).resolve())
seen["jobs"] = front_ends.outcome(front_ends.by_spark, session, chain, scratch)
seen["scratch"] = str(scratch)
print(json.dumps(seen))
session.stop()
