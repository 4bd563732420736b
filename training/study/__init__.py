"""The paper's comparisons: variants of the field, trained and measured alike."""
