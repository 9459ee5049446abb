"""The Korean paper's networks that listen: speech only, and its 3A module."""

import numpy as np

from illocute.features import mel
from illocute.models.branched import Branched
from illocute.models.branched_network import Attentive, SoundConvolutions
from illocute.models.listener import Listener
from illocute.utterances import Utterances


class Speech(Branched, Listener):
    kind = "speech"
    sound_branches = (SoundConvolutions, Attentive)
    reads_text = False
    rate = mel.RATE

    @staticmethod
    def features(samples: np.ndarray) -> np.ndarray:
        return mel.levelled(mel.mel_and_energy(samples)).astype(np.float16)

    def heard(self, batch: Utterances, features: list[np.ndarray]) -> np.ndarray:
        return self.network.logits(self.spelt(batch.texts), np.array(features))


class MultiModal(Speech):
    kind = "multimodal"
    text_branches = (Attentive,)
    reads_text = True

    def reason(self, features: np.ndarray) -> str:
        return "the text and the recording"
