"""Loading a Whisper model for faster-whisper, and its names for languages."""

from pathlib import Path
from typing import Any

from illocute._util.atomic import staged
from illocute._util.processor import int8_saturates
from illocute._util.storage import name_of
from illocute.errors import IllocuteError, first_line, needs_extra

DEFAULT = "openai/whisper-small"
CONVERTED, ORIGINAL = "model.bin", "model*.safetensors"
"""The weights of a folder for CTranslate2, and of one for transformers. Neither is a pickle."""
_CODES = {"nb": "no", "iw": "he", "in": "id", "cmn": "zh", "fil": "tl", "jv": "jw", "pes": "fa"}


def code_of(language: str) -> str:
    """Whisper's code for a language tag, such as `no` for `nb-NO`."""
    code = language.lower().replace("_", "-").partition("-")[0]
    return _CODES.get(code, code)


def load(name: str) -> Any:
    """A `WhisperModel`, from a folder or a name on Hugging Face, in either library's format."""
    path = Path(name).expanduser()
    if not path.is_dir() and (name.count("/") != 1 or name[0] in "./~"):
        raise IllocuteError(f"{name}: no such folder, nor a name like {DEFAULT}")
    with needs_extra("asr", "transcribing a recording"):
        import ctranslate2
        import faster_whisper
        import huggingface_hub as hub
        from huggingface_hub.utils import disable_progress_bars
    try:
        if not path.is_dir():
            disable_progress_bars()  # or else each run would count the cached files
            wanted = ["*.json", "*.txt", CONVERTED, ORIGINAL]
            path = Path(hub.snapshot_download(name, allow_patterns=wanted))
        if not (path / CONVERTED).is_file():
            path = _converted(path, hub.cached_assets_path("illocute", "recognisers"))
        garbles = int8_saturates() and not ctranslate2.get_cuda_device_count()
        return faster_whisper.WhisperModel(str(path), compute_type="float32" if garbles else "auto")
    except IllocuteError:
        raise
    except Exception as error:  # these libraries raise many unrelated types
        raise IllocuteError(f"{name}: cannot load the recogniser: {first_line(error)}") from error


def _converted(source: Path, cache: Path) -> Path:
    """A copy in eight bits, which is made once and kept."""
    if not (weights := sorted(source.glob(ORIGINAL))):
        raise ValueError(f"it has neither {CONVERTED} nor weights in safetensors")
    stamps = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime) for file in weights]
    if (target := cache / name_of(stamps)).is_dir():
        return target
    with needs_extra("asr", "converting a recogniser"):
        import transformers
        from ctranslate2.converters import TransformersConverter
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        with staged(target) as draft:
            TransformersConverter(str(source)).convert(str(draft), quantization="int8")
            processor = transformers.WhisperProcessor.from_pretrained(source)
            processor.tokenizer.backend_tokenizer.save(str(draft / "tokenizer.json"))
            processor.feature_extractor.save_pretrained(draft)
    except OSError:
        if not target.is_dir():  # or else another process was first
            raise
    return target
