"""What the processor can do."""

from llvmlite import binding


def int8_saturates() -> bool:
    """On x86 without VNNI, pairs of 8-bit products are summed in 16 bits, and can overflow."""
    features = binding.get_host_cpu_features()
    return "sse2" in features and not (features.get("avx512vnni") or features.get("avxvnni"))
