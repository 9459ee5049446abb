"""The Korean paper's networks that listen: speech only, and its 3A module."""

import numpy as np

from illocute.audio import mel
from illocute.data.utterances import Utterances
from illocute.models.acoustic.base import Listener
from illocute.models.korean_paper.networks import Attentive, SoundConvolutions
from illocute.models.korean_paper.text import PaperModel


class Speech(PaperModel, Listener):
    kind = "speech"
    sound_branches = (SoundConvolutions, Attentive)
    reads_text = False
    rate = mel.RATE

    @staticmethod
    def features(samples: np.ndarray) -> np.ndarray:
        return mel.levelled(mel.mel_and_energy(samples)).astype(np.float16)

    def audio_logits(self, batch: Utterances, features: list[np.ndarray]) -> np.ndarray:
        return self.network.logits(self.encode(batch.texts), np.array(features))


class MultiModal(Speech):
    kind = "multimodal"
    text_branches = (Attentive,)
    reads_text = True

    def reason(self, features: np.ndarray) -> str:
        return "the text and the recording"
