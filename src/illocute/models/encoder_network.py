"""The PyTorch network of an encoder model: any Hugging Face encoder, a mean, one linear layer."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from illocute.errors import IllocuteError, first_line, needs_extra
from illocute.features.characters import without_marks
from illocute.progress import progress
from illocute.utterances import ends_of, tidy

with needs_extra("train", "An encoder"):
    import torch
    import transformers

    from illocute.models.hardware import best_device, mixed_precision

MAX_TOKENS = 128
BATCH = 64


def respell(text: str, punctuation: bool) -> str:
    """One spelling for all the ways to type a text, since pretrained tokenizers tell them apart."""
    text = tidy(text).encode("utf-8", "ignore").decode()  # tokenizers refuse lone surrogates
    if not punctuation:
        return without_marks(text)
    return re.sub(r" (?=[.,!?…]+(?: |$))", "", text)


class EncoderNetwork(torch.nn.Module):
    def __init__(self, source: str | Path, labels: int, punctuation: bool) -> None:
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
            self.encoder = transformers.AutoModel.from_pretrained(
                source,
                dtype=torch.float32,
                # A stored model must not make us unpickle anything.
                use_safetensors=True if isinstance(source, Path) else None,
                **options,
            )
        except Exception as error:  # transformers and tokenizers raise a dozen unrelated types
            raise IllocuteError(
                f"{source}: cannot load the encoder: {first_line(error)}"
            ) from error
        self.punctuation = punctuation
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, labels)
        self.to(best_device())

    @property
    def device(self) -> torch.device:
        return self.head.weight.device

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        # RoBERTa and its kin reserve two of their positions.
        positions = getattr(self.encoder.config, "max_position_embeddings", 0) - 2
        limit = min(MAX_TOKENS, positions) if positions > 0 else MAX_TOKENS
        tidied = [respell(text, self.punctuation) for text in texts]
        return [ends_of(ids, limit) for ids in self.tokenizer(tidied, verbose=False).input_ids]

    def forward(self, rows: list[list[int]]) -> torch.Tensor:
        longest, padding = max(1, *map(len, rows)), self.tokenizer.pad_token_id or 0
        ids = torch.tensor(
            [row + [padding] * (longest - len(row)) for row in rows], device=self.device
        )
        mask = torch.arange(longest, device=self.device) < ids.new_tensor(
            [[len(row)] for row in rows]
        )
        body = (
            self.encoder.get_encoder() if self.encoder.config.is_encoder_decoder else self.encoder
        )
        states = body(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        mask = mask.unsqueeze(-1)
        return self.head((states * mask).sum(1) / mask.sum(1).clamp(min=1)).float()

    def word_vectors(self, words: Sequence[str]) -> np.ndarray:
        """What the encoder knows of each word out of context: the mean of its tokens' vectors."""
        table = self.encoder.get_input_embeddings().weight.detach()
        rows = self.tokenizer(list(words), add_special_tokens=False).input_ids
        return torch.stack([table[row].sum(0) / max(len(row), 1) for row in rows]).cpu().numpy()

    def logits(self, texts: Sequence[str]) -> np.ndarray:
        """Score texts in order of length, which saves most of the padding."""
        self.eval()
        result = np.empty((len(texts), self.head.out_features), np.float32)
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
                    result[chosen[batch]] = self([rows[i] for i in batch]).cpu().numpy()
                    advance(len(batch))
        return result
