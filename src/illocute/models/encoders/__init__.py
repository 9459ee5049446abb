"""Models on a pretrained Hugging Face encoder."""
