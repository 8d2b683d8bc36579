"""Asks a Hugging Face vision-language model yes/no questions. Nothing here knows of Ray or of a data set."""
