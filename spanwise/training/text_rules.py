"""How the model to be will read text: by its flags, its run so far, its parent, or the data."""

from __future__ import annotations

from dataclasses import replace

from spanwise.console import say, warn
from spanwise.errors import tr
from spanwise.formats import Corpus
from spanwise.settings import Settings
from spanwise.store.run_folder import RunFolder
from spanwise.text.rules import END, LINE_BREAK, TextRules, learn_folding, learn_line_breaks
from spanwise.text.units import is_segmented_chinese
from spanwise.training.earlier import EarlierModel


def as_resumed(settings: Settings) -> Settings:
    """A run that is older than these two flags goes on reading text as it did."""
    recorded = RunFolder(settings.actions.output_dir).resumed_settings()
    names = {"fold_text", "line_breaks"} & recorded.keys() - settings.given
    return settings.with_flags({name: recorded[name] for name in names})


def with_model_units(train: Corpus, settings: Settings, earlier: EarlierModel | None) -> Corpus:
    is_free = settings.data.fold_text and not (settings.data.units or earlier)
    if not (is_free and train.units == "word" and is_segmented_chinese(train.documents)):
        return train
    say("This Chinese was segmented into words. Raw text is not, so the model tags by character.")
    return replace(train, units="char")


def choose_rules(settings: Settings, train: Corpus, earlier: EarlierModel | None) -> TextRules:
    """A parent's folding is kept, as its vocabulary and its weights know those forms."""
    rules, encoder = TextRules(), settings.encoder
    if earlier:
        rules = replace(earlier.rules, cuts_tokens=settings.data.fold_text)
    elif settings.data.fold_text:
        keep_case = encoder.do_lower_case is False
        rules = learn_folding(train.documents, train.units, keep_case)
        is_word2vec = encoder.backbone == "word2vec" and train.units == "word"
        rules = replace(rules, respells_words=is_word2vec and not keep_case)
    learnt = learn_line_breaks(train.documents)
    rule = (
        settings.data.line_breaks
        or learnt
        or (rules.line_breaks if rules.folding and earlier else END)
    )
    if learnt and not settings.data.line_breaks:
        how = (
            tr("ends an entity")
            if rule == END
            else tr("is ignored, as the text is wrapped inside entities")
        )
        say("A line break {}. --line_breaks overrides that.", how)
    spans = (span for document in train.documents for span in document.entities)
    crossing = sum(bool(LINE_BREAK.search(span.text)) for span in spans) if rule == END else 0
    if crossing:
        warn("{:,} entities cross a line break, so the model cannot find them whole.", crossing)
    return replace(rules, line_breaks=rule)
