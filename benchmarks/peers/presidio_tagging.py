"""Presidio's default analyser on a JSON list of texts: its CPU seconds, and each text's spans."""

import json
import sys
import time

import tldextract
from presidio_analyzer import AnalyzerEngine, BatchAnalyzerEngine

# Its check of e-mail addresses would otherwise fetch a list of domains.
tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)

texts = json.load(sys.stdin)
engine = AnalyzerEngine()
if "--organisations" in sys.argv:
    engine.nlp_engine.ner_model_configuration.labels_to_ignore.remove("ORGANIZATION")
    engine = AnalyzerEngine(nlp_engine=engine.nlp_engine)
analyser = BatchAnalyzerEngine(engine)
analyser.analyze_iterator(texts[:5], "en")
started = time.process_time()
found = analyser.analyze_iterator(texts, "en", batch_size=32)
seconds = time.process_time() - started
spans = [[(each.start, each.end, each.entity_type) for each in results] for results in found]
json.dump({"seconds": seconds, "spans": spans}, sys.stdout)
