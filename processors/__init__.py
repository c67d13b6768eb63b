"""From a corpus to the batches that `model_fn` reads: examples, features, TFRecords."""

from processors.examples import InputExample, InputFeatures
from processors.features import convert_example, convert_single_example
from processors.processor import DataProcessor, MissingSplit, Sequence_Labeling_Processor
from processors.records import (
    file_based_convert_examples_to_features,
    file_based_input_fn_builder,
)

__all__ = [
    "DataProcessor",
    "InputExample",
    "InputFeatures",
    "MissingSplit",
    "Sequence_Labeling_Processor",
    "convert_example",
    "convert_single_example",
    "file_based_convert_examples_to_features",
    "file_based_input_fn_builder",
]
