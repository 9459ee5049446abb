"""Small parsed sentences, written compactly."""

FEATURES = {
    "fin": "Mood=Ind|VerbForm=Fin",
    "imp": "Mood=Imp|VerbForm=Fin",
    "part": "VerbForm=Part",
    "sup": "VerbForm=Sup",
    "inf": "VerbForm=Inf",
}


def tokens(words):
    """Token lines from words written form/lemma/tag/head/relation, and then perhaps /features."""
    lines = []
    for number, word in enumerate(words.split(), 1):
        form, lemma, tag, head, relation, *rest = word.split("/")
        features = FEATURES[rest[0]] if rest else "_"
        lines.append(f"{number}\t{form}\t{lemma}\t{tag}\t_\t{features}\t{head}\t{relation}\t_\t_\n")
    return "".join(lines)


def record(words, **fields):
    text = " ".join(word.split("/")[0] for word in words.split())
    return {"text": text, "conllu": tokens(words), "sentiment_label": "neutral", **fields}


def sentence(words, **fields):
    fields = record(words, **fields)
    lines = fields.pop("conllu")
    return "".join(f"# {name} = {value}\n" for name, value in fields.items()) + lines + "\n"


TELLS = "Hon/hon/PRON/2/nsubj simmar/simma/VERB/0/root/fin ././PUNCT/2/punct"
ASKS = "Vad/vad/PRON/2/obj läser/läsa/VERB/0/root/fin du/du/PRON/2/nsubj ?/?/PUNCT/2/punct"
ORDERS = "Vänta/vänta/VERB/0/root/imp här/här/ADV/1/advmod !/!/PUNCT/1/punct"
