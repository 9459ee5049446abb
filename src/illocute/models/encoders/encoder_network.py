"""Hugging Face networks: an encoder with a mean and one linear layer, or a ready classifier."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from illocute._util.progress import progress
from illocute.data.normalisation import ends_of, tidy
from illocute.errors import IllocuteError, first_line, needs_extra
from illocute.features.characters import without_marks

with needs_extra("train", "A Hugging Face model"):
    import torch
    import transformers

    from illocute._util.hardware import best_device, mixed_precision

MAX_TOKENS = 128
BATCH = 64


def respell(text: str, punctuation: bool) -> str:
    """One spelling for all the ways to type a text, since pretrained tokenizers tell them apart."""
    text = tidy(text).encode("utf-8", "ignore").decode()  # tokenizers refuse lone surrogates
    if not punctuation:
        return without_marks(text)
    return re.sub(r" (?=[.,!?…]+(?: |$))", "", text)


class Pretrained(torch.nn.Module):
    def __init__(self, source: str | Path, auto_class: Any, punctuation: bool) -> None:
        """Start from `source`, a folder or a name on the Hugging Face hub."""
        super().__init__()
        folder = Path(source).is_dir()
        if not folder and (isinstance(source, Path) or source.startswith((".", "/", "~"))):
            raise IllocuteError(f"{source}: no such encoder folder")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        options: dict[str, Any] = {"trust_remote_code": False, "local_files_only": folder}
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(source, **options)
            self.encoder, loading = auto_class.from_pretrained(
                source,
                output_loading_info=True,
                dtype=torch.float32,
                # A stored model must not make us unpickle anything.
                use_safetensors=True if isinstance(source, Path) else None,
                **options,
            )
            self._check(loading["missing_keys"] if isinstance(source, Path) else ())
        except Exception as error:  # transformers and tokenizers raise a dozen unrelated types
            raise IllocuteError(
                f"{source}: cannot load the encoder: {first_line(error)}"
            ) from error
        self.punctuation = punctuation
        self.to(best_device())

    def _check(self, missing: Collection[str]) -> None:
        """transformers makes up the weights and the vocabulary that a folder lacks."""
        if missing:
            raise ValueError(f"the weights '{min(missing)}' are missing")
        if len(self.tokenizer) <= len(self.tokenizer.all_special_ids):
            raise ValueError("its tokenizer has no vocabulary")
        self.tokenizer("\N{SNOWMAN}", verbose=False)  # fails if it has no token for the unknown

    @property
    def device(self) -> torch.device:
        return self.encoder.device

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        # RoBERTa and its kin reserve two of their positions.
        positions = getattr(self.encoder.config, "max_position_embeddings", 0) - 2
        limit = min(MAX_TOKENS, positions) if positions > 0 else MAX_TOKENS
        tidied = [respell(text, self.punctuation) for text in texts]
        rows = [ends_of(ids, limit) for ids in self.tokenizer(tidied, verbose=False).input_ids]
        if max(chain(*rows), default=0) >= getattr(self.encoder.config, "vocab_size", np.inf):
            name = self.encoder.name_or_path
            raise IllocuteError(f"{name}: its tokenizer has tokens that its network lacks")
        return rows

    def inputs(self, rows: list[list[int]]) -> dict[str, torch.Tensor]:
        longest, padding = max(1, *map(len, rows)), self.tokenizer.pad_token_id or 0
        ids = torch.tensor(
            [row + [padding] * (longest - len(row)) for row in rows], device=self.device
        )
        lengths = ids.new_tensor([[len(row)] for row in rows])
        mask = torch.arange(longest, device=self.device) < lengths
        return {"input_ids": ids, "attention_mask": mask.long()}

    def each(
        self, texts: Sequence[str], compute: Callable[[list[list[int]]], torch.Tensor], width: int
    ) -> np.ndarray:
        """A row for each text, computed in order of length, which saves most of the padding."""
        self.eval()
        result = np.empty((len(texts), width), np.float32)
        order = np.argsort([len(text) for text in texts], kind="stable")
        with (
            torch.no_grad(),
            mixed_precision(self.device),
            progress("encoding", "texts", len(texts)) as advance,
        ):
            for start in range(0, len(texts), 16 * BATCH):
                chosen = order[start : start + 16 * BATCH]
                rows = self.tokenize([texts[i] for i in chosen])
                by_tokens = np.argsort([len(row) for row in rows], kind="stable")
                for batch in np.array_split(by_tokens, -(-len(rows) // BATCH)):
                    result[chosen[batch]] = compute([rows[i] for i in batch]).float().cpu().numpy()
                    advance(len(batch))
        return result


class EncoderNetwork(Pretrained):
    def __init__(self, source: str | Path, labels: int, punctuation: bool) -> None:
        super().__init__(source, transformers.AutoModel, punctuation)
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, labels).to(self.device)

    def mean_state(self, rows: list[list[int]], with_middle: bool = False) -> torch.Tensor:
        """The mean of the last layer, or the sum of that and the middle one's, each of length 1."""
        inputs = self.inputs(rows)
        body = (
            self.encoder.get_encoder() if self.encoder.config.is_encoder_decoder else self.encoder
        )
        mask = inputs["attention_mask"].unsqueeze(-1)
        found = body(**inputs, output_hidden_states=with_middle)
        last = (found.last_hidden_state * mask).sum(1) / mask.sum(1).clamp(min=1)
        if not with_middle:
            return last
        middle = (found.hidden_states[len(found.hidden_states) // 2] * mask).sum(1)
        return torch.nn.functional.normalize(torch.stack([last, middle]), dim=2).sum(0)

    def forward(self, rows: list[list[int]]) -> torch.Tensor:
        return self.head(self.mean_state(rows)).float()

    def word_vectors(self, words: Sequence[str]) -> np.ndarray:
        """What the encoder knows of each word out of context: the mean of its tokens' vectors."""
        table = self.encoder.get_input_embeddings().weight.detach()
        rows = self.tokenizer(list(words), add_special_tokens=False).input_ids
        return torch.stack([table[row].sum(0) / max(len(row), 1) for row in rows]).cpu().numpy()

    def sentence_vectors(self, texts: Sequence[str], with_middle: bool = False) -> np.ndarray:
        """A sentence encoder's last layer keeps the topic; the middle one has the wording too."""
        compute = partial(self.mean_state, with_middle=with_middle)
        return self.each(texts, compute, self.head.in_features)

    def logits(self, texts: Sequence[str]) -> np.ndarray:
        return self.each(texts, self, self.head.out_features)


class ClassifierNetwork(Pretrained):
    def __init__(self, source: str) -> None:
        super().__init__(source, transformers.AutoModelForSequenceClassification, True)
        self.names = [name for _, name in sorted(self.encoder.config.id2label.items())]

    def labels(self, texts: Sequence[str]) -> list[str]:
        logits = self.each(
            texts, lambda rows: self.encoder(**self.inputs(rows)).logits, len(self.names)
        )
        return [self.names[column] for column in logits.argmax(1)]
