"""The reader of the official VQA archives."""
